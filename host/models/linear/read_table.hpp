// A linear model's data from a table: numbers as they are, and text as indicators.
#pragma once

#include <map>

#include "host/io/table/table.hpp"
#include "host/models/linear/dataset.hpp"
#include "host/models/linear/options.hpp"

namespace tercet::linear {

// In numerical order if they are numbers, so that the order of the rows does not matter.
using Level = std::pair<double, std::string>;

// 1.0 is the level 1. An identifier, such as 007 or one of 19 digits, is only its own text.
Level level_of(std::string_view cell, bool is_text);

// How a column becomes the response, a predictor or some indicators.
struct Coding {
  std::string name;  // Empty if the data have none.
  std::size_t column;
  bool is_text = false;
  std::map<Level, int> levels = {};  // With each one's indicator, or -1 for the baseline.
};

// Any `codings` receive the response's, and then the predictors'. Throws InputError.
Dataset read_table(const table::Table& table, const Options& options,
                   std::span<const std::string> where, std::vector<Coding>* codings = nullptr);

}  // namespace tercet::linear
