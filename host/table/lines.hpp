// Splits text into lines, and lines into cells.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "host/table/limits.hpp"

namespace tercet::table {

struct Line {
  std::string_view text;     // Without the comment mark, or a comment at its end.
  std::uint32_t number = 0;  // From 1.
  bool is_comment = false;
};

using Cells = std::vector<std::string_view>;

// As a delimiter: any run of spaces and tabs.
inline constexpr char whitespace = ' ';

// Leaves out blank lines, rules such as "-----" and code fences. Throws InputError if no line is
// left.
std::vector<Line> split_lines(std::string_view text, std::string_view source);

// Fills `cells`, trimmed and without their outer quotes. Stops once there are more than `limit`.
void split_cells(std::string_view line, char delimiter, Cells& cells,
                 std::size_t limit = max_columns);

}  // namespace tercet::table
