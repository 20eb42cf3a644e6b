#include "host/app/data_sets/groups.hpp"

#include <fmt/core.h>

#include <unordered_map>

#include "host/io/table/labels.hpp"

namespace tercet::table {

std::vector<RowGroup> group_rows(const Table& table, std::size_t column) {
  std::vector<RowGroup> groups;
  std::vector<std::string> labels;
  std::unordered_map<std::string, std::size_t> places;
  std::vector<std::size_t> doubtful;
  Table::Row row(table);
  for (std::size_t index = 0; index < table.row_count(); ++index) {
    // A cell too many or too few may have moved any label but one at the start.
    if ((!row.move_to(index) && column > 0) || row.lacks_label(column)) {
      doubtful.push_back(index);
      continue;
    }
    const auto [place, is_new] = places.try_emplace(std::string(row.text(column)), groups.size());
    if (is_new) groups.push_back({labels.emplace_back(place->first)});
    groups[place->second].rows.push_back(index);
  }
  for (const auto& [first, second, fault] : find_lookalikes(labels, true)) {
    groups[first].fault = groups[second].fault = fmt::format(
        "{}, {}s {} and {}: {}", table.source(), table.unit(), table.line_of(groups[first].rows[0]),
        table.line_of(groups[second].rows[0]), fault);
  }

  RowGroup unlabelled;
  for (const std::size_t index : doubtful) {
    row.move_to(index);
    const auto place =
        row.lacks_label(column) ? places.end() : places.find(std::string(row.text(column)));
    (place == places.end() ? unlabelled : groups[place->second]).rows.push_back(index);
  }
  if (unlabelled.rows.empty()) return groups;
  const std::size_t more = unlabelled.rows.size() - 1;
  unlabelled.fault = fmt::format(
      "{}, {} {}, column {}: this row{} belongs to no data set, since its label is missing or "
      "out of place. Correct it or remove the row.",
      table.source(), table.unit(), table.line_of(unlabelled.rows[0]), table.label(column),
      more > 0 ? fmt::format(", like {} more,", more) : "");
  groups.push_back(std::move(unlabelled));
  return groups;
}

}  // namespace tercet::table
