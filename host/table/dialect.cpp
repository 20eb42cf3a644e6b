#include "host/table/dialect.hpp"

#include <algorithm>
#include <map>
#include <tuple>

#include "host/table/cell_text.hpp"
#include "host/table/numbers.hpp"
#include "host/table/refuse.hpp"

namespace tercet::table {
namespace {

// The sampled lines that split into one same number of cells.
struct Group {
  std::vector<std::size_t> numbers;  // Numeric cells of each row that has any.
  std::size_t total_numbers = 0;
  std::size_t filled = 0;
  bool has_header = false;
  bool splits_cleanly = true;

  [[nodiscard]] auto merit() const {
    return std::tuple(numbers.size(), has_header, splits_cleanly);
  }
};

std::vector<std::string_view> first_rows(std::span<const Line> lines) {
  constexpr std::size_t min_rows = 20;
  constexpr std::size_t max_rows = 1000;
  constexpr std::size_t enough_bytes = 1 << 18;
  std::vector<std::string_view> rows;
  std::size_t bytes = 0;
  for (const Line& line : lines) {
    if (line.is_comment) continue;
    rows.push_back(line.text);
    bytes += line.text.size();
    if (rows.size() >= (bytes < enough_bytes ? max_rows : min_rows)) break;
  }
  return rows;
}

std::map<std::size_t, Group> group_by_width(std::span<const std::string_view> rows,
                                            char delimiter) {
  std::map<std::size_t, Group> groups;
  Cells cells;
  for (const std::string_view row : rows) {
    split_cells(row, delimiter, cells);
    if (cells.size() == 1 && delimiter != whitespace) continue;
    Group& group = groups[cells.size()];
    const std::size_t numbers = count_numbers(cells);
    if (numbers == 0) {
      group.has_header = true;
      continue;
    }
    group.numbers.push_back(numbers);
    group.total_numbers += numbers;
    group.filled = std::max(group.filled, filled_size(cells));
    for (const std::string_view cell : cells) {
      if (joins_numbers(cell, ",;|\t ") && !parse_number(cell)) group.splits_cleanly = false;
    }
  }
  return groups;
}

}  // namespace

Dialect detect_dialect(std::span<const Line> lines, std::string_view source) {
  const auto rows = first_rows(lines);
  Dialect dialect;
  Group best;
  for (const char delimiter : delimiters) {
    auto groups = group_by_width(rows, delimiter);
    const auto usual = std::ranges::max_element(
        groups, {}, [](const auto& entry) { return entry.second.total_numbers; });
    if (usual == groups.end() || usual->second.numbers.empty()) continue;
    if (usual->second.merit() <= best.merit()) continue;
    best = usual->second;
    std::ranges::sort(best.numbers);
    dialect = {delimiter, usual->first, best.filled, best.numbers[best.numbers.size() / 2]};
  }
  if (best.numbers.empty()) {
    refuse(
        "{} has no rows of numbers. Give a table whose cells are separated by commas, semicolons, "
        "tabs or spaces.",
        source);
  }
  return dialect;
}

std::size_t count_numbers(const Cells& cells) {
  return std::ranges::count_if(cells, [](auto cell) { return parse_number(cell).has_value(); });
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

std::size_t filled_size(const Cells& cells) {
  std::size_t size = cells.size();
  while (size > 0 && cells[size - 1].empty()) --size;
  return size;
}

}  // namespace tercet::table
