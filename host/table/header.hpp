// Tells the titles, names and units at the top of a table from its data.
#pragma once

#include <set>
#include <span>
#include <string>
#include <vector>

#include "host/table/dialect.hpp"

namespace tercet::table {

// The header_key of each name that the caller looks for. They pick the header from among titles.
using ExpectedNames = std::set<std::string>;

struct Header {
  std::vector<std::string> names;  // Empty without a header.
  std::size_t first_row = 0;       // The index of the line at which the data start.
};

// A doubtful line counts as data, so that it causes an error instead of vanishing.
Header find_header(std::span<const Line> lines, const Dialect& dialect,
                   const ExpectedNames& expected, std::string_view source);

}  // namespace tercet::table
