// Reads the column that plays each role of a built-in model. Faults throw InputError.
#pragma once

#include "host/io/table/table.hpp"
#include "host/io/table/columns.hpp"

namespace tercet::table {

struct Selection {
  Columns columns;
  std::vector<std::size_t> kept_rows;  // From 0, ascending.
  Reading reading;
};

// The text of --columns, such as "z=2,mu=mb", by role.
std::map<std::string, std::string> parse_assignments(std::string_view text);

// Only the rows that `where` keeps need valid values.
Selection select_columns(const Table& table, std::span<const Role> roles,
                         std::string_view assignments, std::span<const std::string> where);

}  // namespace tercet::table
