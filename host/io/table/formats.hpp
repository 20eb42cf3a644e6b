// Formats that declare their own layout: ECSV, SNANA, IPAC and the journals' machine-readable
// tables.
#pragma once

#include "host/io/table/layout.hpp"

namespace tercet::table {

// Takes such a format's metadata out of the rows. If its columns have fixed widths, sets them and
// leaves only data. Otherwise it leaves a plain table, and returns which columns are declared to be
// text, if it says. Throws InputError.
std::vector<bool> strip_metadata(Layout& layout, std::string_view source);

// False if the row is out of line with the columns, so that a number might be cut in two.
bool split_fixed(std::string_view line, std::span<const Column> columns, Cells& cells);

}  // namespace tercet::table
