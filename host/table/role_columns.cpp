#include "host/table/role_columns.hpp"

#include <algorithm>

#include "host/table/cell_text.hpp"
#include "host/table/refuse.hpp"

namespace tercet::table {
namespace {

// Such as "z=1,mu=2,mu_err=3".
std::string example_assignments(std::span<const Role> roles) {
  std::vector<std::string> parts;
  for (const Role& role : roles) {
    if (role.required) parts.push_back(fmt::format("{}={}", role.name, parts.size() + 1));
  }
  return fmt::format("{}", fmt::join(parts, ","));
}

// The columns that have a value: a spreadsheet may pad a table with empty ones.
std::vector<std::size_t> occupied_columns(const Table& table) {
  std::vector<bool> occupied(table.width());
  table.for_each_row([&](const Table::Row& row) {
    for (std::size_t i = 0; i < occupied.size(); ++i) {
      if (!row.text(i).empty()) occupied[i] = true;
    }
  });
  std::vector<std::size_t> columns;
  for (std::size_t i = 0; i < occupied.size(); ++i) {
    if (occupied[i] && i != table.group_column()) columns.push_back(i);
  }
  return columns;
}

// The columns that could play a role that the user has not assigned.
std::vector<std::size_t> candidates_by_name(const Table& table, const Role& role,
                                            const std::vector<RoleColumn>& assigned) {
  const auto is_assigned = [&](std::size_t column) {
    return std::ranges::count(assigned, column, &RoleColumn::column) > 0;
  };
  std::vector<std::size_t> columns = table.columns_named(role.name);
  std::erase_if(columns, is_assigned);
  if (!columns.empty()) return columns;
  ExpectedNames aliases;
  for (const std::string& alias : role.aliases) aliases.insert(name_key(alias));
  for (std::size_t column = 0; column < table.width(); ++column) {
    if (aliases.contains(header_key(table.names()[column])) && !is_assigned(column)) {
      columns.push_back(column);
    }
  }
  return columns;
}

std::size_t column_by_name(const Table& table, const Role& role, std::span<const Role> roles,
                           const std::vector<RoleColumn>& assigned) {
  const auto columns = candidates_by_name(table, role, assigned);
  if (columns.empty()) {
    refuse("{} has no column for {}. {} Choose by name or number, as in --columns {}.",
           table.source(), role.name, table.list_columns(), example_assignments(roles));
  }
  if (columns.size() > 1) {
    refuse("{}: {} could be column {} or {}. {} Choose by name or number, as in --columns {}={}.",
           table.source(), role.name, table.label(columns[0]), table.label(columns[1]),
           table.list_columns(), role.name, columns[0] + 1);
  }
  return columns[0];
}

}  // namespace

Assignments parse_assignments(std::string_view text, std::span<const Role> roles) {
  Assignments assignments;
  for (const std::string_view part : split_list(text, ",")) {
    if (part.empty()) continue;
    const auto sides = split_list(part, "=");
    if (sides.size() != 2 || sides[1].empty()) {
      refuse("--columns: cannot read {}. Write ROLE=COLUMN, as in --columns {}.", quote(part),
             example_assignments(roles));
    }
    if (std::ranges::count(roles, sides[0], &Role::name) == 0) {
      std::vector<std::string_view> names;
      for (const Role& role : roles) names.emplace_back(role.name);
      refuse("--columns: unknown role {}. The roles are: {}.", quote(sides[0]),
             fmt::join(names, ", "));
    }
    if (!assignments.emplace(sides[0], sides[1]).second) {
      refuse("--columns: the role {} is given twice. Give it once.", sides[0]);
    }
  }
  return assignments;
}

std::vector<RoleColumn> find_role_columns(const Table& table, std::span<const Role> roles,
                                          const Assignments& assignments) {
  std::vector<RoleColumn> assigned;
  for (const Role& role : roles) {
    if (const auto entry = assignments.find(role.name); entry != assignments.end()) {
      assigned.push_back({&role, table.find_column(entry->second, "--columns")});
    }
  }
  std::vector<RoleColumn> found = assigned;
  std::vector<std::size_t> in_order;
  std::size_t required = 0;
  for (const Role& role : roles) {
    if (!role.required && (table.has_header() ? candidates_by_name(table, role, assigned).empty()
                                              : required >= table.width() || required >= 3))
      continue;
    const std::size_t position = required++;
    if (assignments.contains(role.name)) continue;
    if (table.has_header()) {
      found.push_back({&role, column_by_name(table, role, roles, assigned)});
      continue;
    }
    if (in_order.empty()) in_order = occupied_columns(table);
    if (in_order.size() > 3 || position >= in_order.size()) {
      refuse("{}: cannot tell which column is {}. {} Choose by number, as in --columns {}.",
             table.source(), role.name, table.list_columns(), example_assignments(roles));
    }
    found.push_back({&role, in_order[position]});
  }
  for (const auto& [role, column] : found) {
    const Role* first = std::ranges::find(found, column, &RoleColumn::column)->role;
    if (first == role) continue;
    refuse("{}: column {} would be both {} and {}. Give each its own column with --columns.",
           table.source(), table.label(column), first->name, role->name);
  }
  return found;
}

}  // namespace tercet::table
