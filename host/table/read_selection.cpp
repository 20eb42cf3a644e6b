#include "host/table/read_selection.hpp"

#include "host/table/cell_text.hpp"
#include "host/table/refuse.hpp"
#include "host/table/role_columns.hpp"
#include "host/table/row_filter.hpp"
#include "host/table/text_file.hpp"

namespace tercet {
namespace {

table::ExpectedNames expected_names(std::span<const Role> roles,
                                    const table::Assignments& assignments,
                                    std::span<const table::Condition> conditions) {
  table::ExpectedNames names;
  const auto expect = [&](std::string_view name) {
    if (!table::parse_number(name)) names.insert(table::header_key(name));
  };
  for (const Role& role : roles) {
    expect(role.name);
    for (const std::string& alias : role.aliases) expect(alias);
  }
  for (const auto& assignment : assignments) expect(assignment.second);
  for (const table::Condition& condition : conditions) expect(condition.column);
  return names;
}

}  // namespace

Selection read_selection(const std::filesystem::path& file, std::span<const Role> roles,
                         std::string_view assignments, std::span<const std::string> where) {
  return parse_selection(table::read_text_file(file), file.string(), roles, assignments, where);
}

Selection parse_selection(std::string_view text, std::string_view source,
                          std::span<const Role> roles, std::string_view assignments,
                          std::span<const std::string> where) {
  const auto expected = expected_names(roles, table::parse_assignments(assignments, roles),
                                       table::parse_conditions(where));
  return select_columns({text, source, expected}, roles, assignments, where);
}

Selection select_columns(const table::Table& data, std::span<const Role> roles,
                         std::string_view assignments, std::span<const std::string> where) {
  const auto used =
      table::find_role_columns(data, roles, table::parse_assignments(assignments, roles));
  const table::RowFilter filter(data, table::parse_conditions(where));

  Selection selection{{}, {}, data.row_count()};
  std::vector<std::vector<double>> values(used.size());
  data.for_each_row([&](table::Table::Row& row) {
    if (!filter.keeps(row)) return;
    selection.kept_rows.push_back(row.index());
    for (std::size_t i = 0; i < used.size(); ++i) {
      const auto [role, column] = used[i];
      values[i].push_back(row.require_number(column));
      if (role->range == ValueRange::positive && values[i].back() <= 0) {
        row.refuse_cell(column, fmt::format("{} must be positive, but is {}. Correct it or remove "
                                            "the row.",
                                            role->name, table::quote(row.text(column))));
      }
    }
  });
  if (selection.kept_rows.empty()) {
    table::refuse("--where keeps none of the {} rows of {}. Loosen the conditions.",
                  selection.total_rows, data.source());
  }
  for (std::size_t i = 0; i < used.size(); ++i) {
    selection.columns[used[i].role->name] = std::move(values[i]);
  }
  return selection;
}

}  // namespace tercet
