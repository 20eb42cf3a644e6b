// Works out how a text table is written: its delimiter, its header, and which lines are rows.
#pragma once

#include <algorithm>
#include <array>
#include <set>
#include <span>

#include "host/io/table/column.hpp"
#include "host/io/table/lines.hpp"
#include "host/io/table/numbers.hpp"

namespace tercet::table {

// These are in order of preference. Commas come late because they may be decimal marks.
inline constexpr std::array delimiters{';', '\t', '|', ',', whitespace};

// The columns that the caller looks for. They pick the header from among titles and comments.
struct Wanted {
  std::set<std::string> keys = {};  // By header_key.
  std::string group_column = {};

  void add(std::string_view name);
};

struct Dialect {
  char delimiter = whitespace;
  std::size_t cells = 0;           // In a usual row.
  std::size_t filled = 0;          // The same, less columns at the end that are always empty.
  std::size_t values = 0;          // Numbers and times in a usual row.
  std::string decimal_marks = {};  // Those that some number shows beyond doubt.
};

struct Layout {
  Dialect dialect = {};
  std::vector<Column> columns = {};
  bool has_header = true;
  std::vector<Line> rows = {};
  std::vector<std::uint32_t> disabled = {};  // The lines of rows that start with a comment mark.
};

// These throw InputError. A line in doubt is a row or a question, so that it cannot vanish.
Layout find_layout(std::string_view text, std::string_view source, const Wanted& wanted,
                   const Options& options);
Dialect detect_dialect(std::span<const Line> lines, std::string_view source);
// Names the columns, and takes what precedes the data out of the rows.
void take_header(Layout& layout, const Wanted& wanted, const Options& options,
                 std::string_view source);

// Takes the metadata of ECSV, SNANA, IPAC or a journal's table out of the rows. If its columns have
// fixed widths, sets them and leaves only data. Otherwise it leaves a plain table, and returns
// which columns are declared to be text, if it says. Throws InputError.
std::vector<bool> strip_metadata(Layout& layout, std::string_view source);

// False if the row is out of line with the columns, so that a number might be cut in two.
bool split_fixed(std::string_view line, std::span<const Column> columns, Cells& cells);

std::size_t count_values(const auto& cells) { return std::ranges::count_if(cells, is_value); }

// Whether the text has two numbers with only some of `separators` between them.
bool joins_numbers(std::string_view text, std::string_view separators);

}  // namespace tercet::table
