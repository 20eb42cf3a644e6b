// Formats that declare their own layout: ECSV, SNANA, IPAC and the journals' machine-readable
// tables.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "host/table/lines.hpp"

namespace tercet::table {

// A column of fixed width.
struct Field {
  std::string_view name;
  std::size_t begin = 0;
  std::size_t end = 0;
  std::string_view null = {};  // How the file writes a missing value.
};

// Takes such a format's metadata out of the lines of `text`. If its columns have fixed widths,
// returns them and leaves only rows. Otherwise it leaves a plain table. Throws InputError.
std::vector<Field> strip_metadata(std::string_view text, std::vector<Line>& lines,
                                  std::string_view source);

// A row that is out of line with the fields is split at spaces, so that no number is cut in two.
void split_fields(std::string_view line, std::span<const Field> fields, Cells& cells);

}  // namespace tercet::table
