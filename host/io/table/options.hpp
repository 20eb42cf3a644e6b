// What a user may say about a table, where its contents leave a question open; and the limits.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace tercet::table {

// These sizes are far above real use. Past them, a wrong file would exhaust memory.
inline constexpr std::size_t max_file_bytes = std::size_t{2} << 30;
inline constexpr std::size_t max_lines = 100'000'000;
inline constexpr std::size_t max_columns = 1'000'000;
inline constexpr int max_json_depth = 32;
inline constexpr const char* shorten_table = "Keep only the rows and columns you need.";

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
