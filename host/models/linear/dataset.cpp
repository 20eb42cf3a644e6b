#include "host/models/linear/dataset.hpp"

#include <algorithm>
#include <cmath>

#include "host/base/memory.hpp"
#include "host/base/refuse.hpp"
#include "host/base/watch.hpp"

namespace tercet::linear {
namespace {

constexpr i64 most_values_kept = 1 << 20;  // Unless more are asked for.
constexpr i64 pending_rows = 8;            // A cache line of each column.
// Beyond it, squares of a value times its prior sd could overflow.
constexpr double largest_value = 1e50;

}  // namespace

void require_feasible(i64 rows, i64 predictors) {
  if (rows < 3) refuse("a linear model needs at least 3 rows, and there are {}.", rows);
  if (predictors > most_predictors || std::min(rows, predictors) > most_rank) {
    refuse(
        "{} rows of {} predictors pass the limits: {} predictors, and {} of whichever are fewer. "
        "Choose some with --predictors.",
        rows, predictors, most_predictors, most_rank);
  }
  require_memory(2.0 * sizeof(double) * std::min(rows, 5 * predictors) * predictors,
                 "the predictors and their draws");
}

DatasetBuilder::DatasetBuilder(std::vector<std::string> names, const Options& options, i64 rows)
    : data_{std::move(names), !options.no_intercept, rows} {
  require_feasible(rows, std::ssize(data_.names));
  const i64 width = std::ssize(data_.names) + (data_.has_intercept ? 2 : 1);
  if (width == 1) refuse("there are no predictors and no intercept. Leave out --no-intercept.");
  reduces_ = rows > width;
  keeps_rows_ = options.keeps_all_rows || rows * width <= most_values_kept;
  if (keeps_rows_) {
    require_memory(1.0 * sizeof(double) * rows * width, "a copy of the rows");
    data_.given_rows.reserve(rows * width);
  }
  pending_ = Matrix(width, pending_rows);
  stack_ = Matrix(std::min(rows, reduces_ ? std::max<i64>(512, 4 * width) : rows), width);
}

void DatasetBuilder::add(std::span<const double> predictors, double response) {
  const std::span<double> row = pending_.column(pending_count_++);
  row.front() = 1;
  std::ranges::copy(predictors, row.end() - 1 - std::ssize(predictors));
  row.back() = response;
  const auto bad =
      std::ranges::find_if(row, [](double value) { return !(std::abs(value) <= largest_value); });
  if (bad != row.end()) {
    refuse("row {} of {} is {}. It must be finite, and at most {:g} in size.",
           responses_.size() + 1,
           bad + 1 == row.end() ? "the response"
                                : data_.names[bad - row.begin() - (data_.has_intercept ? 1 : 0)],
           *bad, largest_value);
  }
  responses_.push_back(response);
  if (keeps_rows_) data_.given_rows.insert(data_.given_rows.end(), row.begin(), row.end());
  hash_.add(row);
  const std::string_view bytes(reinterpret_cast<const char*>(row.data()), row.size_bytes());
  if (!reduces_ && !row_hashes_.insert(hash_text(bytes)).second) ++data_.repeated_rows;
  if (pending_count_ == pending_rows || stacked_ + pending_count_ == stack_.rows()) flush();
}

void DatasetBuilder::flush() {
  heed_limits();
  for (i64 j = 0; j < stack_.columns(); ++j) {
    for (i64 k = 0; k < pending_count_; ++k) stack_(stacked_ + k, j) = pending_(j, k);
  }
  stacked_ += std::exchange(pending_count_, 0);
  if (reduces_ && stacked_ > stack_.columns() &&
      (stacked_ == stack_.rows() || std::ssize(responses_) == data_.rows)) {
    triangularize(stack_.all().rows_from(0, stacked_));
    stacked_ = stack_.columns();
  }
}

Dataset DatasetBuilder::finish() && {
  flush();
  data_.columns = reduces_ ? Matrix(stack_.all().rows_from(0, stacked_)) : std::move(stack_);
  data_.response_hash = hash_values(responses_);
  data_.inputs_hash = hash_.text();
  return std::move(data_);
}

}  // namespace tercet::linear
