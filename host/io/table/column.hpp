// What is known of one column of a table.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace tercet::table {

struct Column {
  std::string name;
  bool is_text = false;   // By its declared type, so that "10" is a label.
  std::string unit = {};  // If it is declared.

  // The values of a table in memory, where NaN or empty text is missing. Whole numbers have their
  // texts too, if a double would round them.
  std::vector<double> numbers = {};
  std::vector<std::string> texts = {};

  bool is_numeric = false;  // In a usual row.
  std::string null = {};    // How the file declares that it writes a missing value.
  // The column that is true where this one is missing.
  std::optional<std::size_t> mask = {};
  bool is_mask = false;
  // Its bytes in a line, in a format of fixed widths.
  std::size_t begin = 0;
  std::size_t end = 0;
};

}  // namespace tercet::table
