// Works out from the first lines of a table how its rows are written.
#pragma once

#include <array>
#include <span>

#include "host/table/lines.hpp"

namespace tercet::table {

// In order of preference. Commas come late because they may be decimal marks.
inline constexpr std::array delimiters{';', '\t', '|', ',', whitespace};

struct Dialect {
  char delimiter = whitespace;
  std::size_t cells = 0;    // In a usual row.
  std::size_t filled = 0;   // The same, less columns at the end that are always empty.
  std::size_t numbers = 0;  // Numeric cells in a usual row.
};

// Throws InputError if no line holds a number.
Dialect detect_dialect(std::span<const Line> lines, std::string_view source);

std::size_t count_numbers(const Cells& cells);

// Whether the text has two numbers with only some of `separators` between them.
bool joins_numbers(std::string_view text, std::string_view separators);

// The number of cells up to the last that is not empty.
std::size_t filled_size(const Cells& cells);

}  // namespace tercet::table
