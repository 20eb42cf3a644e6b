// A linear model's data from a table: numbers as they are, and text as indicators.
#pragma once

#include "host/io/table/table.hpp"
#include "host/models/linear/dataset.hpp"
#include "host/models/linear/options.hpp"

namespace tercet::linear {

// Throws InputError.
Dataset read_table(const table::Table& table, const Options& options,
                   std::span<const std::string> where);

}  // namespace tercet::linear
