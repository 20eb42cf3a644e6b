// A linear model's data from a table: numbers as they are, and text as indicators.
#pragma once

#include "host/linear/dataset.hpp"
#include "host/linear/options.hpp"
#include "host/table/table.hpp"

namespace tercet::linear {

// Throws InputError.
Dataset read_table(const table::Table& table, const Options& options,
                   std::span<const std::string> where);

}  // namespace tercet::linear
