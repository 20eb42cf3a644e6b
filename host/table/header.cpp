#include "host/table/header.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include "host/table/cell_text.hpp"
#include "host/table/numbers.hpp"
#include "host/table/refuse.hpp"

namespace tercet::table {
namespace {

Cells cells_of(std::string_view line, char delimiter) {
  Cells cells;
  split_cells(line, delimiter, cells);
  return cells;
}

std::size_t count_expected(const Cells& cells, const ExpectedNames& expected) {
  ExpectedNames found;
  for (const std::string_view cell : cells) {
    const std::string key = header_key(cell);
    if (!key.empty() && expected.contains(key)) found.insert(key);
  }
  return found.size();
}

bool is_fraction(std::string_view cell) { return parse_number(cell) && joins_numbers(cell, ".,"); }

// Neither a number, a mistyped number nor a missing value.
bool is_word(std::string_view cell) {
  if (is_missing(cell) || parse_number(cell) || joins_numbers(cell, ".,;|\t ")) return false;
  const std::size_t start = cell.find_first_not_of("+-.<>~");
  return start != cell.npos && !is_digit(cell[start]);
}

// Whether the cells have words, and no number, in the columns where `data` has numbers.
bool is_label_row(const Cells& cells, const Cells& data) {
  bool has_word = false;
  for (std::size_t i = 0; i < std::min(cells.size(), data.size()); ++i) {
    if (!parse_number(data[i])) continue;
    if (parse_number(cells[i])) return false;
    has_word = has_word || is_word(cells[i]);
  }
  return has_word;
}

// A dash stands for no unit.
bool is_units_row(const Cells& cells, const Cells& data) {
  const auto is_dash = [](std::string_view cell) {
    return cell.find_first_not_of('-') == cell.npos || cell == "\u2013" || cell == "\u2014";
  };
  return is_label_row(cells, data) || std::ranges::all_of(cells, is_dash);
}

// Whether a line above a table without a header is prose rather than a damaged row.
bool is_title(std::string_view line, const Dialect& dialect, const Cells& data) {
  const Cells cells = cells_of(line, dialect.delimiter);

  if (dialect.delimiter != whitespace && cells.size() >= data.size() && count_numbers(cells) > 0) {
    return false;
  }
  int words_over_values = 0;
  for (const std::string_view cell : cells) {
    if (cell.empty()) continue;
    for (const std::string_view token : cells_of(cell, whitespace)) {
      if (is_fraction(token)) return false;
      words_over_values += is_word(token) ? 1 : -1;
    }
  }
  // Where rows start with a name, one word may be a row that has lost its values.
  return words_over_values > (parse_number(data[0]) ? 0 : 1);
}

// Splits a line of names, keeping "mu (mag)" and an unquoted "Sigma[1,2]" whole.
Cells split_names(const Line& line, char delimiter) {
  Cells names;
  int open_brackets = 0;
  for (std::string_view cell : cells_of(line.text, delimiter)) {
    if (delimiter == whitespace && cell.ends_with(',')) cell.remove_suffix(1);
    const bool is_unit =
        delimiter == whitespace && (cell.starts_with('(') || cell.starts_with('['));
    if (!names.empty() && (open_brackets > 0 || is_unit)) {
      names.back() = {names.back().data(), cell.data() + cell.size()};
    } else {
      names.push_back(cell);
    }
    for (const char c : cell) open_brackets += is_one_of(c, "([") - is_one_of(c, ")]");
  }
  if (open_brackets != 0) return cells_of(line.text, delimiter);
  // Drop the label of "# Columns: z mu err".
  if (line.is_comment && names.size() > 1) {
    const std::string first = lower_case(names[0]);
    if (first == "columns" || first.ends_with(':')) {
      names.erase(names.begin());
    } else if (first.starts_with("columns:")) {
      names[0] = trim(names[0].substr(first.find(':') + 1));
    }
  }
  return names;
}

// The line as one name for each column, if it can be read so.
std::optional<Cells> as_names(const Line& line, const Dialect& dialect, const Line& row,
                              const ExpectedNames& expected) {
  const auto fit = [&](char delimiter) -> std::optional<Cells> {
    Cells names = split_names(line, delimiter);
    // The label of "Data: y x1 x2".
    if (names.size() == dialect.cells + 1 && names[0].ends_with(':')) names.erase(names.begin());
    if (names.size() < dialect.filled || filled_size(names) > dialect.cells) return std::nullopt;
    // Spreadsheets pad a title with empty cells.
    if (filled_size(names) == 1 && names.size() > 1) return std::nullopt;
    names.resize(std::max(dialect.filled, filled_size(names)));
    return names;
  };
  if (auto names = fit(dialect.delimiter)) return names;
  for (const char delimiter : delimiters) {
    // A delimited header that is short of a name must not be mended by cutting a name in two.
    if (delimiter == whitespace && line.text.find_first_of(",;|") != line.text.npos) continue;
    if (auto names = fit(delimiter)) return names;
  }
  Cells names = split_names(
      line, dialect.delimiter == '\t' && line.is_comment ? whitespace : dialect.delimiter);
  // The published Pantheon tables name one column more than they have, at the end. If a name
  // such as "id" stands over a fraction, the surplus may be at the start instead.
  if (line.is_comment && names.size() == dialect.cells + 1 && !names[0].empty()) {
    const std::string_view first = cells_of(row.text, dialect.delimiter)[0];
    if (is_fraction(first) && !expected.contains(header_key(names[0]))) return std::nullopt;
    names.pop_back();
    return names;
  }
  // R's write.table gives no name to its quoted row labels.
  if (row.text.starts_with('"') && line.text.starts_with('"') &&
      names.size() + 1 == dialect.cells) {
    names.insert(names.begin(), "");
    return names;
  }
  return std::nullopt;
}

// The index of the first line that is beyond doubt a row of data.
std::size_t first_sound_row(std::span<const Line> lines, const Dialect& dialect,
                            const ExpectedNames& expected, std::string_view source) {
  for (std::size_t i = 0; i < lines.size(); ++i) {
    if (lines[i].is_comment) continue;
    const Cells cells = cells_of(lines[i].text, dialect.delimiter);
    if (cells.size() != dialect.cells || count_numbers(cells) < dialect.numbers) continue;
    // Parameters may be named by numbers, but no row starts the file with two expected names.
    if (count_expected(cells, expected) < 2) return i;
  }
  refuse("{} has a header but no rows of numbers.", source);
}

}  // namespace

Header find_header(std::span<const Line> lines, const Dialect& dialect,
                   const ExpectedNames& expected, std::string_view source) {
  const std::size_t sound = first_sound_row(lines, dialect, expected, source);
  const Cells data = cells_of(lines[sound].text, dialect.delimiter);

  // The header is the last of the lines that have the most expected names.
  Cells best;
  std::size_t best_matches = 0;
  std::optional<std::size_t> best_line;
  std::optional<std::size_t> misfit;
  for (std::size_t i = 0; i < sound; ++i) {
    const Line& line = lines[i];
    const auto names = as_names(line, dialect, lines[sound], expected);
    if (!names) {
      const Cells cells = split_names(line, dialect.delimiter);
      if (!line.is_comment && count_expected(cells, expected) >= 2) misfit = i;
      continue;
    }
    const std::size_t matches = count_expected(*names, expected);
    if (matches < 2 && !is_label_row(*names, data)) continue;
    // A comment that only happens to have as many words as there are columns is no header.
    const bool follows_header = best_line && !lines[*best_line].is_comment;
    if (line.is_comment && (matches == 0 || (follows_header && matches == best_matches))) continue;
    if (matches < best_matches) continue;
    best = *names;
    best_matches = matches;
    best_line = i;
  }
  if (misfit && best_matches < 2) {
    refuse(
        "{}, line {}: the header has {} names, but line {} has {} cells. Give each column one "
        "name, and quote cells that contain the separator.",
        source, lines[*misfit].number, filled_size(split_names(lines[*misfit], dialect.delimiter)),
        lines[sound].number, dialect.filled);
  }

  Header header;
  for (const std::string_view name : best) header.names.push_back(undouble_quotes(name));
  const bool in_own_row = best_line && !lines[*best_line].is_comment;
  bool units_may_follow = best_line.has_value();
  for (header.first_row = in_own_row ? *best_line + 1 : 0; header.first_row < sound;
       ++header.first_row) {
    const Line& line = lines[header.first_row];
    if (line.is_comment) continue;
    if (!best_line || header.first_row < *best_line) {
      if (!is_title(line.text, dialect, data)) break;
    } else if (!std::exchange(units_may_follow, false) ||
               !is_units_row(cells_of(line.text, dialect.delimiter), data)) {
      break;
    }
  }
  return header;
}

}  // namespace tercet::table
