// The conditions of --where. Each text holds one, or several joined by &&. Faults throw InputError.
#pragma once

#include "host/io/table/table.hpp"

namespace tercet::table {

void add_names(std::span<const std::string> where, Wanted& wanted);

// A cell that cannot be compared is an error, unless another condition excludes its row. With
// `keeps_faulty` such a row is kept instead. It is an error if no row is.
std::vector<std::size_t> rows_where(const Table& table, std::span<const std::string> where,
                                    bool keeps_faulty = false);

}  // namespace tercet::table
