// Formats that declare their own layout: ECSV, SNANA, IPAC and the journals' tables.
#include <algorithm>
#include <array>
#include <charconv>
#include <optional>

#include "host/base/refuse.hpp"
#include "host/io/table/cell_text.hpp"
#include "host/io/table/layout.hpp"

namespace tercet::table {
namespace {

constexpr std::size_t nowhere = std::string_view::npos;

// Metadata are at the top, and a long file should not be searched for them.
std::span<const Line> top_of(const std::vector<Line>& lines) {
  return std::span(lines).first(std::min<std::size_t>(lines.size(), 20'000));
}

std::string_view clipped(std::string_view text, std::size_t begin, std::size_t end = nowhere) {
  return begin < text.size() ? text.substr(begin, end - begin) : std::string_view();
}

// The "OBS:" of "OBS: 53000.1 g", or empty.
std::string_view snana_key(const Line& line) {
  const std::string_view text = trim(line.text);
  const std::size_t colon = text.find_first_of(": \t,;");
  const bool keyed = !line.is_comment && colon != nowhere && text[colon] == ':';
  return keyed && !is_digit(text[0]) ? text.substr(0, colon + 1) : std::string_view();
}

bool names_snana_columns(const Line& line) {
  const std::string key = name_key(snana_key(line));
  return key == "varlist:" || key == "varnames:";
}

Line without_key(Line line) {
  line.text = trim(line.text).substr(snana_key(line).size());
  if (!line.text.empty() && is_one_of(line.text[0], ",;\t")) line.text.remove_prefix(1);
  return line;
}

// Light curves have VARLIST: over OBS: rows, and fit results VARNAMES: over SN: rows.
void strip_snana(Layout& layout, std::size_t header, std::string_view source) {
  std::vector<Line>& lines = layout.rows;
  constexpr std::array row_keys{"obs:", "sn:", "row:", "gal:"};
  Splitter splitter;
  const std::size_t width = splitter.split(lines[header].text, whitespace).size();
  std::size_t kept = 0;
  lines[kept++] = without_key(lines[header]);
  for (const Line line : std::span(lines).subspan(header + 1)) {
    if (names_snana_columns(line)) {
      refuse("{}, line {}: a second table starts here. Give each its own file.", source,
             line.number);
    }
    const std::string key = name_key(snana_key(line));
    bool is_row = key.empty() ? !line.is_comment : std::ranges::count(row_keys, key) > 0;
    if (!is_row && !key.empty() && !key.starts_with("spec")) {
      // A row with a mistyped key must not vanish.
      const Cells& cells = splitter.split(line.text, whitespace);
      is_row = cells.size() == width && 2 * count_values(cells) >= width;
    }
    if (is_row) lines[kept++] = key.empty() ? line : without_key(line);
    const std::string bare = name_key(snana_key({line.without_mark()}));
    if (line.is_comment && std::ranges::count(row_keys, bare) > 0)
      layout.disabled.push_back(line.number);
  }
  lines.resize(kept);
}

// Lines of keywords start with \, and then lines of names, types, units and nulls with |. The
// values stand between the bars' positions, and the rows have no bars.
std::vector<Column> strip_ipac(std::vector<Line>& lines) {
  const auto header = std::ranges::find_if(
      lines, [](const Line& line) { return !line.is_comment && !line.text.starts_with('\\'); });
  const auto rows = std::find_if(header, lines.end(),
                                 [](const Line& line) { return !line.text.starts_with('|'); });
  if (rows == header || rows == lines.end() || rows - header > 4 || is_one_of('|', rows->text) ||
      count_values(Splitter().split(header->text, '|')) > 0)
    return {};
  std::vector<Column> columns;
  for (std::size_t begin = 1, end = 0; (end = header->text.find('|', begin)) != nowhere;
       begin = end + 1) {
    const auto entry = [&](int line) {
      return header + line < rows ? trim(clipped(header[line].text, begin, end)) : "";
    };
    std::string_view name = entry(0);
    name = clipped(name, name.find_first_not_of('-'), name.find_last_not_of('-') + 1);
    const bool is_text = entry(1).starts_with('c');
    columns.push_back({.name = std::string(name),
                       .is_text = is_text,
                       .unit = std::string(entry(2)),
                       .is_numeric = !is_text,
                       .null = std::string(entry(3)),
                       .begin = begin,
                       .end = end});
  }
  if (!columns.empty()) lines.erase(lines.begin(), rows);
  return columns;
}

// Reads a line such as "  14- 23 F10.4 d  BJD  ?=-9.99 The time", where bytes count from 1.
std::optional<Column> described_column(std::string_view line) {
  const auto take_number = [&] {
    std::size_t number = 0;
    line = trim(line);
    const char* end = std::from_chars(line.data(), line.data() + line.size(), number).ptr;
    line.remove_prefix(end - line.data());
    return number;
  };
  const std::size_t first = take_number();
  const bool is_range = line.starts_with('-');
  if (is_range) line.remove_prefix(1);
  const std::size_t last = is_range ? take_number() : first;
  Splitter splitter;
  const Cells& words = splitter.split(line, whitespace);
  if (first == 0 || last < first || words.size() < 3 || words[0].size() < 2 ||
      !is_one_of(words[0][0], "AIFE") || !is_digit(words[0][1])) {
    return std::nullopt;
  }
  std::string_view null;
  for (std::size_t i = 3; i < std::min<std::size_t>(words.size(), 5); ++i) {
    if (const std::size_t mark = words[i].find("?="); mark != nowhere)
      null = words[i].substr(mark + 2);
  }
  const bool is_text = words[0][0] == 'A';
  return Column{.name = std::string(words[2]),
                .is_text = is_text,
                .unit = std::string(words[1]),
                .is_numeric = !is_text,
                .null = std::string(null),
                .begin = first - 1,
                .end = last};
}

// The description and its notes end at the last rule.
std::vector<Column> strip_byte_description(std::vector<Line>& lines, std::size_t title) {
  const auto is_rule = [](const Line& line) { return line.text.starts_with("----------"); };
  const auto end = std::find_if(lines.rbegin(), lines.rend(), is_rule).base();
  std::vector<Column> columns;
  for (auto line = lines.begin() + title; line < end; ++line) {
    const auto column = described_column(line->text);
    if (column && (columns.empty() || column->begin >= columns.back().end))
      columns.push_back(*column);
  }
  if (!columns.empty()) lines.erase(lines.begin(), end);
  return columns;
}

// The header row repeats the names of the YAML, a line of which could pass for it.
std::vector<bool> strip_ecsv(std::vector<Line>& lines) {
  constexpr std::string_view key = " datatype: ";
  const auto header = std::ranges::find(lines, false, &Line::is_comment);
  std::vector<bool> is_text;
  for (auto line = lines.begin(); line != header && !line->text.starts_with("# meta:"); ++line) {
    if (const std::size_t at = line->text.find(key); at != nowhere)
      is_text.push_back(line->text.substr(at + key.size()).starts_with("string"));
  }
  lines.erase(lines.begin(), header);
  return is_text;
}

}  // namespace

std::vector<bool> strip_metadata(Layout& layout, std::string_view source) {
  std::vector<Line>& lines = layout.rows;
  if (lines[0].text.starts_with("# %ECSV")) return strip_ecsv(lines);
  if (lines[0].text.starts_with("<!DOCTYPE") || lines[0].text.starts_with("<html"))
    refuse("{} is a web page, not a text table. Download the file itself.", source);
  const auto top = top_of(lines);
  const auto describes_bytes = [](const Line& line) {
    return line.text.starts_with("Byte-by-byte Description");
  };
  if (const auto names = std::ranges::find_if(top, names_snana_columns); names != top.end()) {
    strip_snana(layout, names - top.begin(), source);
  } else if (const auto title = std::ranges::find_if(top, describes_bytes); title != top.end()) {
    layout.columns = strip_byte_description(lines, title - top.begin());
  } else {
    layout.columns = strip_ipac(lines);
  }
  if (layout.columns.empty()) return {};
  layout.dialect.decimal_marks = ".";
  std::erase_if(lines, is_blank_or_rule);
  return {};
}

bool split_fixed(std::string_view line, std::span<const Column> columns, Cells& cells) {
  cells.clear();
  bool aligned = line.find('\t') == nowhere && trim(clipped(line, columns.back().end)).empty();
  std::size_t gap = 0;
  for (const Column& column : columns) {
    // A sign or digit between two columns belongs to one of them. A colon or bar does not.
    aligned = aligned && clipped(line, gap, column.begin).find_first_not_of(" :|") == nowhere;
    cells.push_back(trim(clipped(line, column.begin, column.end)));
    gap = column.end;
  }
  return aligned;
}

}  // namespace tercet::table
