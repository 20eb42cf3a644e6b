// What a user may say about a table, where its contents leave a question open.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace tercet::table {

enum class DecimalMark { point, comma };
enum class HashRows { comments, data };

struct Options {
  std::string encoding = "UTF-8";
  std::optional<bool> header = {};
  std::optional<DecimalMark> decimal = {};  // The other mark then groups thousands.
  std::optional<HashRows> hash_rows = {};
  // Values that stand for no value. With "none", placeholders and labels are what they seem.
  std::vector<std::string> missing = {};
  bool drop_missing = false;
  std::string summary_rows = {};  // Lines, such as "62-64,70", or "none".

  [[nodiscard]] bool declares_missing(double value) const;
};

}  // namespace tercet::table
