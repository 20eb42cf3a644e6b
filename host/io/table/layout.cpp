#include "host/io/table/layout.hpp"

#include <map>
#include <tuple>
#include <unordered_set>

#include "host/base/refuse.hpp"
#include "host/io/table/cell_text.hpp"

namespace tercet::table {
namespace {

// The first lines that split into one same number of cells.
struct Shape {
  std::vector<std::size_t> values;  // Of each row that has any.
  std::size_t total_values = 0;
  std::size_t filled = 0;
  bool has_header = false;
  bool splits_cleanly = true;
  std::string decimal_marks;

  [[nodiscard]] auto merit() const { return std::tuple(values.size(), has_header, splits_cleanly); }

  void add(const Cells& cells) {
    const std::size_t count = count_values(cells);
    has_header = has_header || count == 0;
    if (count == 0) return;
    values.push_back(count);
    total_values += count;
    filled = std::max(filled, filled_size(cells));
    for (const std::string_view cell : cells) {
      if (!parse_number(cell)) {
        splits_cleanly = splits_cleanly && (is_value(cell) || !joins_numbers(cell, ",;|\t "));
      } else if (const std::size_t mark = cell.find_first_of(".,"); mark != cell.npos) {
        if (!is_one_of(cell[mark], decimal_marks) && !could_group_thousands(cell))
          decimal_marks += cell[mark];
      }
    }
  }
};

// Joins the lines of a quoted cell. A ditto mark must not swallow the whole row below it.
void join_quoted_lines(std::vector<Line>& lines, const Dialect& dialect) {
  constexpr std::size_t most_lines = 100;
  Splitter splitter;
  const auto is_whole = [&](const Line& line) {
    return splitter.split(line.text, dialect.delimiter).size() == dialect.cells;
  };
  std::size_t kept = 0;
  for (std::size_t i = 0; i < lines.size(); ++i) {
    Line& line = lines[kept++] = lines[i];
    if (line.is_comment || !is_one_of('"', line.text)) continue;
    const bool stands_alone = is_whole(line);
    if (!splitter.is_open()) continue;
    for (std::size_t last = i + 1; last < std::min(lines.size(), i + most_lines); ++last) {
      if (stands_alone && is_whole(lines[last]) && count_values(splitter.cells()) >= dialect.values)
        break;
      if (!is_one_of('"', lines[last].text)) continue;
      const std::string_view joined(line.text.begin(), lines[last].text.end());
      splitter.split(joined, dialect.delimiter);
      if (splitter.is_open()) continue;
      line.text = joined;
      i = last;
      break;
    }
  }
  lines.resize(kept);
}

// Whether the cells after the first have values, or spreadsheet errors, where rows have values.
bool resembles_row(const Cells& cells, const std::vector<Column>& columns) {
  if (cells.size() < columns.size() || filled_size(cells) > columns.size()) return false;
  int balance = 0;
  for (std::size_t i = 1; i < columns.size(); ++i) {
    const bool fits = is_value(cells[i]) || cells[i].starts_with('#') || is_missing(cells[i]);
    if (columns[i].is_numeric) balance += fits ? 2 : -1;
  }
  return balance > 0 || (balance == 0 && is_value(cells[0]));
}

// A line that starts with # may be prose, a disabled row, a label such as #B or an error such as
// #SPILL!. With a space after the mark it is never data.
void sort_out_comments(Layout& layout, const Wanted& wanted, const Options& options,
                       std::string_view source) {
  const Column& first = layout.columns[0];
  const char delimiter = layout.dialect.delimiter;
  const bool names_groups =
      wanted.group_column == "1" ||
      (!first.name.empty() && header_key(wanted.group_column) == header_key(first.name));
  Splitter splitter;
  std::unordered_set<std::string> labels;
  bool labels_repeat = false;
  const auto is_label = [&](std::string_view cell) {
    if (labels.empty()) {
      Splitter other;
      for (const Line& row : layout.rows) {
        if (!row.is_comment)
          labels_repeat |= !labels.emplace(other.split(row.text, delimiter)[0]).second;
      }
    }
    return labels.contains(std::string(cell));
  };
  std::unordered_set<std::uint32_t> data;
  for (const Line& line : layout.rows) {
    if (!line.is_comment) continue;
    const std::string_view bare = line.without_mark();
    const std::size_t width = layout.columns.size();
    // Such as ########, of which nothing is left without the marks.
    const bool is_overflow =
        trim(line.text).starts_with("###") && bare.starts_with(delimiter) &&
        resembles_row(splitter.split(line.text, delimiter, width), layout.columns);
    const Cells& cells = splitter.split(is_overflow ? line.text : bare, delimiter, width);
    if (!resembles_row(cells, layout.columns)) continue;
    const bool is_set_off = !is_overflow && is_blank(bare[0]);
    if (is_set_off && first.is_numeric && count_values(cells) < layout.dialect.values) continue;
    const bool is_disabled = is_set_off || options.hash_rows || is_summary_label(cells[0]) ||
                             (first.is_numeric ? is_value(cells[0]) : is_label(cells[0]));
    if (!is_disabled && (first.is_numeric || names_groups)) {
      data.insert(line.number);
    } else if (!is_disabled && (labels_repeat || is_overflow || is_value(cells[0]))) {
      refuse(
          "{}, line {}: {} may be a label or start a comment. Say which with --hash-rows data or "
          "--hash-rows comments.",
          source, line.number, quote(splitter.split(line.text, delimiter)[0]));
    } else {
      layout.disabled.push_back(line.number);
    }
  }
  std::erase_if(layout.rows,
                [&](const Line& line) { return line.is_comment && !data.contains(line.number); });
}

}  // namespace

void Wanted::add(std::string_view name) {
  if (!name.empty() && !parse_number(name)) keys.insert(header_key(name));
}

bool joins_numbers(std::string_view text, std::string_view separators) {
  for (std::size_t i = 1; i < text.size(); ++i) {
    if (!is_digit(text[i - 1]) || !is_one_of(text[i], separators)) continue;
    std::size_t next = text.find_first_not_of(separators, i);
    for (const std::string_view sign : {"+", "-", "\u2212"}) {
      if (next < text.size() && text.substr(next).starts_with(sign)) next += sign.size();
    }
    if (next < text.size() && is_digit(text[next])) return true;
  }
  return false;
}

Dialect detect_dialect(std::span<const Line> lines, std::string_view source) {
  constexpr std::size_t min_rows = 20;
  constexpr std::size_t max_rows = 1000;
  constexpr std::size_t enough_bytes = 1 << 16;
  Dialect dialect;
  Shape best;
  Splitter splitter;
  for (const char delimiter : delimiters) {
    std::map<std::size_t, Shape> shapes;
    std::size_t rows = 0;
    std::size_t bytes = 0;
    for (const Line& line : lines) {
      if (line.is_comment) continue;
      if (rows++ >= ((bytes += line.text.size()) < enough_bytes ? max_rows : min_rows)) break;
      if (delimiter != whitespace && !is_one_of(delimiter, line.text)) continue;
      const Cells& cells = splitter.split(line.text, delimiter);
      if (cells.size() > 1 || delimiter == whitespace) shapes[cells.size()].add(cells);
    }
    const auto usual = std::ranges::max_element(
        shapes, {}, [](const auto& entry) { return entry.second.total_values; });
    if (usual == shapes.end() || usual->second.values.empty()) continue;
    if (usual->second.merit() <= best.merit()) continue;
    best = usual->second;
    std::ranges::sort(best.values);
    dialect = {delimiter, usual->first, best.filled, best.values[best.values.size() / 2],
               best.decimal_marks};
  }
  if (best.values.empty()) {
    refuse("{} has no rows of numbers. Separate its cells by commas, semicolons, tabs or spaces.{}",
           source,
           !lines.empty() && lines.back().is_comment
               ? " If rows start with #, give --hash-rows data."
               : "");
  }
  return dialect;
}

Layout find_layout(std::string_view text, std::string_view source, const Wanted& wanted,
                   const Options& options) {
  Layout layout = {.rows = split_lines(text, source, options)};
  const std::vector<bool> is_text = strip_metadata(layout, source);
  if (layout.columns.empty()) {
    if (is_one_of('"', text)) join_quoted_lines(layout.rows, detect_dialect(layout.rows, source));
    std::erase_if(layout.rows, is_blank_or_rule);
    layout.dialect = detect_dialect(layout.rows, source);
    if (layout.dialect.cells > max_columns)
      refuse("{} has more than the limit of {} columns.", source, max_columns);
    take_header(layout, wanted, options, source);
    for (std::size_t i = 0; is_text.size() == layout.columns.size() && i < is_text.size(); ++i)
      layout.columns[i].is_text = is_text[i];
  }
  sort_out_comments(layout, wanted, options, source);
  if (layout.rows.empty()) refuse("{} has a header but no rows of numbers.", source);
  return layout;
}

}  // namespace tercet::table
