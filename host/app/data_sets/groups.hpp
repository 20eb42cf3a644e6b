// Divides a table into data sets, by the labels in one column.
#pragma once

#include "host/io/table/table.hpp"

namespace tercet::table {

struct RowGroup {
  std::string label;
  std::vector<std::size_t> rows = {};
  std::string fault = {};  // Why it is no data set.
};

// In order of first appearance; a group's rows need not be adjacent. A damaged row goes to its own
// group, and spoils only that. If its group cannot be told, it becomes one with a fault.
std::vector<RowGroup> group_rows(const Table& table, std::size_t column);

}  // namespace tercet::table
