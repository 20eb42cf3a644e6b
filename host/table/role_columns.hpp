// Decides which column plays each role.
#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "host/table/table.hpp"
#include "problems/columns.hpp"

namespace tercet::table {

// The column name or number that --columns gives, by role name.
using Assignments = std::map<std::string, std::string>;

struct RoleColumn {
  const Role* role;
  std::size_t column;
};

// Both throw InputError.
Assignments parse_assignments(std::string_view text, std::span<const Role> roles);
std::vector<RoleColumn> find_role_columns(const Table& table, std::span<const Role> roles,
                                          const Assignments& assignments);

}  // namespace tercet::table
