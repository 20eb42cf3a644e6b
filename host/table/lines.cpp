#include "host/table/lines.hpp"

#include <algorithm>

#include "host/memory.hpp"
#include "host/table/cell_text.hpp"
#include "host/table/refuse.hpp"
#include "host/table/text_file.hpp"

namespace tercet::table {
namespace {

constexpr std::size_t npos = std::string_view::npos;
constexpr std::string_view cell_boundaries = ",;|\t \r\n";

constexpr bool is_line_end(char c) { return c == '\n' || c == '\r'; }

// The quote that closes the cell opened at `open`, or npos if that quote is mere text: an
// arcsecond or ditto mark must not swallow the rows after it.
std::size_t closing_quote(std::string_view text, std::size_t open) {
  std::size_t close = text.find('"', open + 1);
  while (close != npos && text.substr(close).starts_with("\"\"")) close = text.find('"', close + 2);
  if (close == npos) return npos;
  if (close + 1 < text.size() && !is_one_of(text[close + 1], cell_boundaries)) return npos;
  const bool spans_lines = std::ranges::any_of(text.substr(open, close - open), is_line_end);
  return spans_lines && is_one_of(text[open + 1], cell_boundaries) ? npos : close;
}

bool starts_comment(std::string_view text) {
  return text.starts_with("% ") || (text.starts_with('#') && !starts_with_spreadsheet_error(text));
}

// The length of the row at the start of `text`, up to the line end or a "# comment".
std::size_t row_length(std::string_view text) {
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] > '#') continue;
    if (is_line_end(text[i])) return i;
    if (text[i] == '"' && (i == 0 || is_one_of(text[i - 1], cell_boundaries))) {
      if (const std::size_t close = closing_quote(text, i); close != npos) i = close;
    } else if (i > 0 && is_blank(text[i - 1]) && text.substr(i).starts_with("# ")) {
      return i;
    }
  }
  return text.size();
}

bool is_blank_or_rule(std::string_view line) {
  const auto only = [&](std::string_view set) { return line.find_first_not_of(set) == npos; };
  if (line.empty() || is_digit(line.back())) return line.empty();
  return trim(line).empty() || line.starts_with("```") || only(",;|\t \"") ||
         (only(",;|\t -=+:") && (line.find("---") != npos || line.find("===") != npos));
}

}  // namespace

std::vector<Line> split_lines(std::string_view text, std::string_view source) {
  require_text(text, source);
  if (constexpr std::string_view bom = "\uFEFF"; text.starts_with(bom)) text.remove_prefix(3);
  std::vector<Line> lines;
  const std::size_t most_lines =
      1 + std::max(std::ranges::count(text, '\n'), std::ranges::count(text, '\r'));
  if (most_lines > max_lines + 1)
    refuse("{} has more than the limit of {} lines.", source, max_lines);
  // Each line has an entry here, and a few numbers once it is read.
  require_memory(text.size() + most_lines * (sizeof(Line) + 8 * sizeof(double)),
                 fmt::format("{}, with {} lines,", source, most_lines), shorten_table);
  lines.reserve(most_lines);
  for (std::uint32_t number = 1; !text.empty();) {
    const std::size_t indent = std::ranges::find_if_not(text, is_blank) - text.begin();
    const bool is_comment = starts_comment(text.substr(indent));
    const std::size_t length = is_comment ? 0 : row_length(text);
    const std::size_t end =
        std::find_if(text.begin() + length, text.end(), is_line_end) - text.begin();
    std::string_view content = text.substr(0, is_comment ? end : length);
    if (is_comment) content.remove_prefix(std::min(content.find_first_not_of("#%", indent), end));
    if (!is_blank_or_rule(content)) lines.push_back({content, number, is_comment});
    number += 1 + std::ranges::count(content, '\n');  // Quoted cells may hold line breaks.
    text.remove_prefix(std::min(end + (text.substr(end).starts_with("\r\n") ? 2 : 1), text.size()));
  }
  if (lines.empty()) refuse("{} is empty.", source);
  return lines;
}

void split_cells(std::string_view line, char delimiter, Cells& cells, std::size_t limit) {
  const auto is_delimiter = [=](char c) {
    return c == delimiter || (c == '\t' && delimiter == whitespace);
  };
  cells.clear();
  if (delimiter == whitespace) line = trim(line);
  while (cells.size() <= limit) {
    while (!line.empty() && is_blank(line[0]) && (delimiter != '\t' || line[0] == ' ')) {
      line.remove_prefix(1);
    }
    const std::size_t close = line.starts_with('"') ? closing_quote(line, 0) : npos;
    const std::size_t end =
        std::find_if(line.begin() + (close == npos ? 0 : close), line.end(), is_delimiter) -
        line.begin();
    const std::string_view cell = trim(line.substr(0, end));
    const bool quoted = close != npos && close + 1 == cell.size();
    cells.push_back(quoted ? trim(cell.substr(1, close - 1)) : cell);
    if (end == line.size()) return;
    line.remove_prefix(end + 1);
  }
}

}  // namespace tercet::table
