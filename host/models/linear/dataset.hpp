// Predictors and a response, taken in row by row. More rows than columns are reduced to a triangle
// with the same sums of squares, so that memory does not grow with them beyond a small copy.
#pragma once

#include <set>
#include <string>

#include "host/base/format_1_hashes.hpp"
#include "host/io/table/table.hpp"
#include "host/models/linear/matrix.hpp"
#include "host/models/linear/options.hpp"

namespace tercet::linear {

inline constexpr i64 most_predictors = 1'000'000;
// A limit on the rows or the predictors, whichever are fewer, since factorising costs its cube.
inline constexpr i64 most_rank = 5000;

struct Dataset {
  std::vector<std::string> names;  // Of the predictors, after any intercept.
  bool has_intercept = false;
  i64 rows = 0;
  Matrix columns = {};  // The intercept, the predictors and the response.
  std::string response_hash = {};
  std::string inputs_hash = {};
  table::Reading reading = {};
  i64 repeated_rows = 0;  // Counted only if the rows are few.
  // The same columns as they were given, row after row. Empty if they are too many.
  std::vector<double> given_rows = {};
};

// Throws InputError for sizes past the limits.
void require_feasible(i64 rows, i64 predictors);

class DatasetBuilder {
 public:
  DatasetBuilder(std::vector<std::string> names, const Options& options, i64 rows);

  // Throws InputError for a value that is not finite or is absurdly large.
  void add(std::span<const double> predictors, double response);

  // Call it after adding as many rows as the constructor was told of.
  Dataset finish() &&;

 private:
  void flush();

  Dataset data_;
  bool reduces_;
  bool keeps_rows_;
  Matrix pending_;  // A column for each row.
  i64 pending_count_ = 0;
  Matrix stack_;  // The triangle over the next rows.
  i64 stacked_ = 0;
  std::vector<double> responses_;
  std::set<std::size_t> row_hashes_;
  SequenceHash hash_;
};

}  // namespace tercet::linear
