#include "host/table/formats.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <optional>

#include "host/table/cell_text.hpp"
#include "host/table/dialect.hpp"
#include "host/table/refuse.hpp"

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
  const std::string key = lower_case(snana_key(line));
  return key == "varlist:" || key == "varnames:";
}

Line without_key(Line line) {
  line.text = trim(line.text).substr(snana_key(line).size());
  if (!line.text.empty() && is_one_of(line.text[0], ",;\t")) line.text.remove_prefix(1);
  return line;
}

// Light curves have VARLIST: over OBS: rows, and fit results VARNAMES: over SN: rows.
void strip_snana(std::vector<Line>& lines, std::size_t header, std::string_view source) {
  constexpr std::array row_keys{"obs:", "sn:", "row:", "gal:"};
  Cells cells;
  split_cells(lines[header].text, whitespace, cells);
  const std::size_t width = cells.size();
  std::size_t kept = 0;
  lines[kept++] = without_key(lines[header]);
  for (const Line& line : std::span(lines).subspan(header + 1)) {
    if (names_snana_columns(line)) {
      refuse("{}, line {}: a second table starts here. Give each its own file.", source,
             line.number);
    }
    const std::string key = lower_case(snana_key(line));
    bool is_row = key.empty() ? !line.is_comment : std::ranges::count(row_keys, key) > 0;
    if (!is_row && !key.empty() && !key.starts_with("spec")) {
      // A row with a mistyped key must not vanish.
      split_cells(line.text, whitespace, cells);
      is_row = cells.size() == width && 2 * count_numbers(cells) >= width;
    }
    if (is_row) lines[kept++] = key.empty() ? line : without_key(line);
  }
  lines.resize(kept);
}

// Lines of keywords start with \, and then lines of names, types, units and nulls with |. The
// values stand between the bars' positions, and the rows have no bars.
std::vector<Field> strip_ipac(std::vector<Line>& lines) {
  const auto header = std::ranges::find_if(
      lines, [](const Line& line) { return !line.is_comment && !line.text.starts_with('\\'); });
  const auto rows = std::find_if(header, lines.end(),
                                 [](const Line& line) { return !line.text.starts_with('|'); });
  if (rows == header || rows == lines.end() || rows - header > 4) return {};
  Cells cells;
  split_cells(header->text, '|', cells);
  if (count_numbers(cells) > 0 || is_one_of('|', rows->text)) return {};

  const auto nulls = std::find_if(
      header, rows, [&](const Line& line) { return line.number == header->number + 3; });
  std::vector<Field> fields;
  for (std::size_t begin = 1, end = 0; (end = header->text.find('|', begin)) != nowhere;
       begin = end + 1) {
    std::string_view name = trim(clipped(header->text, begin, end));
    name = clipped(name, name.find_first_not_of('-'), name.find_last_not_of('-') + 1);
    fields.push_back(
        {name, begin, end, nulls == rows ? "" : trim(clipped(nulls->text, begin, end))});
  }
  if (!fields.empty()) lines.erase(lines.begin(), rows);
  return fields;
}

// Such as "  14- 23 F10.4 d  BJD  ?=-9.99 The time", where bytes count from 1.
std::optional<Field> described_field(std::string_view line) {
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
  Cells words;
  split_cells(line, whitespace, words, 4);
  if (first == 0 || last < first || words.size() < 3 || words[0].size() < 2 ||
      !is_one_of(words[0][0], "AIFE") || !is_digit(words[0][1])) {
    return std::nullopt;
  }
  const std::size_t mark = words.size() > 3 ? words[3].find("?=") : nowhere;
  return Field{words[2], first - 1, last, mark == nowhere ? "" : words[3].substr(mark + 2)};
}

// The description and its notes end at the last rule.
std::vector<Field> strip_byte_description(std::string_view text, std::vector<Line>& lines,
                                          std::size_t title) {
  const std::size_t rule = text.rfind("\n----------");
  std::vector<Field> fields;
  auto line = lines.begin() + title;
  for (; rule != nowhere && line != lines.end() && line->text.data() < &text[rule]; ++line) {
    const auto field = described_field(line->text);
    if (field && (fields.empty() || field->begin >= fields.back().end)) fields.push_back(*field);
  }
  if (!fields.empty()) lines.erase(lines.begin(), line);
  return fields;
}

void refuse_other_formats(std::string_view first_line, std::string_view source) {
  for (const auto& [start, format] : {std::pair("SIMPLE  =", "FITS"),
                                      {"<?xml", "XML"},
                                      {"<VOTABLE", "a VOTable"},
                                      {"<!DOCTYPE", "a web page"},
                                      {"<html", "a web page"}}) {
    if (first_line.starts_with(start))
      refuse("{} is {}, not a text table. Save it as CSV or ECSV.", source, format);
  }
}

}  // namespace

std::vector<Field> strip_metadata(std::string_view text, std::vector<Line>& lines,
                                  std::string_view source) {
  const std::string_view first = trim(lines[0].text);
  refuse_other_formats(first, source);
  const auto top = top_of(lines);
  const auto describes_bytes = [](const Line& line) {
    return !line.is_comment && line.text.starts_with("Byte-by-byte Description");
  };
  std::vector<Field> fields;
  if (lines[0].is_comment && first.starts_with("%ECSV")) {
    // The header row repeats the names, and a line of YAML could pass for it.
    std::erase_if(lines, [](const Line& line) { return line.is_comment; });
  } else if (const auto names = std::ranges::find_if(top, names_snana_columns);
             names != top.end()) {
    strip_snana(lines, names - top.begin(), source);
  } else if (const auto title = std::ranges::find_if(top, describes_bytes); title != top.end()) {
    fields = strip_byte_description(text, lines, title - top.begin());
  } else {
    fields = strip_ipac(lines);
  }
  if (std::ranges::all_of(lines, &Line::is_comment) && (lines.empty() || !fields.empty()))
    refuse("{} has a header but no rows of numbers.", source);
  return fields;
}

void split_fields(std::string_view line, std::span<const Field> fields, Cells& cells) {
  cells.clear();
  bool aligned = line.find('\t') == nowhere && trim(clipped(line, fields.back().end)).empty();
  std::size_t gap = 0;
  for (const Field& field : fields) {
    // A sign or digit between two fields belongs to one of them. A colon or bar does not.
    aligned = aligned && clipped(line, gap, field.begin).find_first_not_of(" :|") == nowhere;
    cells.push_back(trim(clipped(line, field.begin, field.end)));
    gap = field.end;
  }
  if (!aligned) split_cells(line, whitespace, cells);
  for (std::size_t i = 0; i < std::min(cells.size(), fields.size()); ++i) {
    if (!cells[i].empty() && cells[i] == fields[i].null) cells[i] = "null";
  }
}

}  // namespace tercet::table
