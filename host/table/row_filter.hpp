// The conditions of --where.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "host/table/table.hpp"

namespace tercet::table {

struct Condition {
  std::string column;
  std::string comparison;  // One of < <= > >= == !=.
  std::string value;
  std::optional<double> number;  // The value, unless it is text or was given in quotes.
};

// Each text holds one condition, or several joined by &&. Throws InputError.
std::vector<Condition> parse_conditions(std::span<const std::string> texts);

class RowFilter {
 public:
  RowFilter(const Table& table, std::vector<Condition> conditions);

  // A cell that cannot be compared is an error, unless another condition excludes its row.
  bool keeps(Table::Row& row) const;

 private:
  std::vector<Condition> conditions_;
  std::vector<std::size_t> columns_;
};

}  // namespace tercet::table
