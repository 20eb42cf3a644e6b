#include "host/table/groups.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>

#include "host/table/cell_text.hpp"
#include "host/table/labels.hpp"

namespace tercet::table {
namespace {

void mark_lookalikes(const Table& table, std::vector<RowGroup>& groups) {
  std::vector<std::string> labels(groups.size());
  std::ranges::transform(groups, labels.begin(), &RowGroup::label);
  for (const Lookalikes& pair : find_lookalikes(labels)) {
    groups[pair.first].fault = groups[pair.second].fault = fmt::format(
        "{}, lines {} and {}: {}", table.source(), table.line_of(groups[pair.first].rows[0]),
        table.line_of(groups[pair.second].rows[0]), pair.fault);
  }
}

}  // namespace

std::vector<RowGroup> group_rows(const Table& table, std::size_t column) {
  std::vector<RowGroup> groups;
  std::unordered_map<std::string_view, std::size_t> places;
  std::vector<std::uint32_t> doubtful;
  Cells cells;
  for (std::uint32_t row = 0; row < table.row_count(); ++row) {
    // A cell too many or too few may have moved any label but one at the start.
    if ((!table.split_row(row, cells) && column > 0) || is_missing(cells[column])) {
      doubtful.push_back(row);
      continue;
    }
    const auto [place, is_new] = places.try_emplace(cells[column], groups.size());
    if (is_new) groups.push_back({undouble_quotes(cells[column])});
    groups[place->second].rows.push_back(row);
  }
  mark_lookalikes(table, groups);

  RowGroup unlabelled;
  for (const std::uint32_t row : doubtful) {
    table.split_row(row, cells);
    const auto place = column < cells.size() ? places.find(cells[column]) : places.end();
    (place == places.end() ? unlabelled : groups[place->second]).rows.push_back(row);
  }
  if (!unlabelled.rows.empty()) {
    unlabelled.fault = fmt::format(
        "{}, line {}, column {}: this row{} belongs to no data set, since its label is missing or "
        "out of place. Correct it or remove the row.",
        table.source(), table.line_of(unlabelled.rows[0]), table.label(column),
        unlabelled.rows.size() > 1 ? fmt::format(", like {} more,", unlabelled.rows.size() - 1)
                                   : "");
    groups.push_back(std::move(unlabelled));
  }
  return groups;
}

}  // namespace tercet::table
