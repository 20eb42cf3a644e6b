// Reads the column that plays each role of a built-in model. Faults throw InputError.
#pragma once

#include "host/io/columns.hpp"
#include "host/io/table/table.hpp"

namespace tercet::table {

struct Selection {
  Columns columns;
  std::vector<std::size_t> kept_rows;  // From 0, ascending.
  Reading reading;
};

// Only the rows that `where` keeps need valid values.
Selection select_columns(const Table& table, std::span<const Role> roles,
                         std::string_view assignments, std::span<const std::string> where);

}  // namespace tercet::table
