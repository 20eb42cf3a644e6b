// Rows that sum up the others, and would pass for measurements.
#pragma once

#include "host/io/table/table.hpp"

namespace tercet::table {

// Leaves out those that the options name. If they name none, throws InputError for any it finds.
Table without_summary_rows(const Table& table);

}  // namespace tercet::table
