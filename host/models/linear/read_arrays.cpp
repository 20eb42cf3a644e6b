#include "host/models/linear/read_arrays.hpp"

#include <algorithm>
#include <charconv>
#include <functional>
#include <numeric>

#include "host/base/refuse.hpp"
#include "host/io/table/cell_text.hpp"
#include "host/models/linear/npy.hpp"

namespace tercet::linear {
namespace {

i64 column_named(std::string_view name, i64 width, std::string_view option) {
  const std::string_view digits = name.substr(name.starts_with('x') ? 1 : 0);
  i64 number = 0;
  const char* end = std::from_chars(digits.data(), digits.data() + digits.size(), number).ptr;
  if (end != digits.data() + digits.size() || number < 1 || number > width)
    refuse("{} {}: the columns of a matrix are numbered from 1 to {}.", option, name, width);
  return number - 1;
}

std::vector<i64> choose_columns(i64 width, i64 response, const Options& options) {
  std::vector<char> used(width, options.predictors.empty() ? 1 : 0);
  for (const std::string_view name : table::split_list(options.predictors, ",")) {
    if (!name.empty()) used[column_named(name, width, "--predictors")] = 1;
  }
  for (const std::string_view name : table::split_list(options.exclude, ",")) {
    if (!name.empty()) used[column_named(name, width, "--exclude")] = 0;
  }
  std::vector<i64> columns;
  for (i64 j = 0; j < width; ++j) {
    if (used[j] != 0 && j != response) columns.push_back(j);
  }
  return columns;
}

// Without `y`, the response is that column. Rows are asked for in order.
Dataset build(i64 rows, i64 width, const std::function<const double*(i64)>& row_at,
              std::span<const double> y, i64 response, const Options& options,
              const table::Options& reading) {
  if (!options.categorical.empty() || reading.drop_missing)
    refuse("--categorical and --drop-missing are for tables. Prepare the matrix instead.");
  const std::vector<i64> columns = choose_columns(width, response, options);
  std::vector<std::string> names(columns.size());
  std::ranges::transform(columns, names.begin(), [](i64 j) { return fmt::format("x{}", j + 1); });
  DatasetBuilder builder(std::move(names), options, rows);
  std::vector<double> values(columns.size());
  std::vector<table::Placeholders> placeholders(columns.size() + 1);
  const auto name_of = [&](std::size_t k) {
    return k < columns.size() ? fmt::format("x{}", columns[k] + 1) : "the response";
  };
  const auto screened = [&](double value, std::size_t k, i64 row) {
    if (!reading.missing.empty() && reading.declares_missing(value))
      refuse("row {} of {} is missing. Remove the row.", row + 1, name_of(k));
    placeholders[k].note(value, row + 1);
    return value;
  };
  for (i64 i = 0; i < rows; ++i) {
    const double* row = row_at(i);
    for (std::size_t k = 0; k < columns.size(); ++k) values[k] = screened(row[columns[k]], k, i);
    builder.add(values, screened(y.empty() ? row[response] : y[i], columns.size(), i));
  }
  for (std::size_t k = 0; k < placeholders.size(); ++k) {
    if (const std::string fault = placeholders[k].fault("row", reading); !fault.empty())
      refuse("{}, {}", name_of(k), fault);
  }
  return std::move(builder).finish();
}

}  // namespace

Dataset read_npy(const std::string& file, const Options& options, const table::Options& reading) {
  NpyFile x(file);
  if (x.columns() > most_predictors + 1) require_feasible(x.rows(), x.columns());
  if (options.response.empty())
    refuse("which is the response? Give --response y.npy, or the number of a column of {}.", file);
  std::vector<double> y;
  if (options.response.ends_with(".npy")) {
    NpyFile vector(options.response);
    if (std::min(vector.rows(), vector.columns()) != 1 ||
        vector.rows() * vector.columns() != x.rows()) {
      refuse("{} is {} by {}, and must hold one value for each of the {} rows of {}.",
             options.response, vector.rows(), vector.columns(), x.rows(), file);
    }
    y.resize(x.rows());
    vector.read(0, y);
  }
  // A file by columns takes a read for each, so the reads must not be too many.
  const i64 chunk = std::max(std::clamp<i64>(x.rows() / 16, 1, 64), 65536 / x.columns());
  std::vector<double> values;
  const auto row_at = [&](i64 i) {
    if (i % chunk == 0) {
      values.resize(std::min(chunk, x.rows() - i) * x.columns());
      x.read(i, values);
    }
    return &values[i % chunk * x.columns()];
  };
  return build(x.rows(), x.columns(), row_at, y,
               y.empty() ? column_named(options.response, x.columns(), "--response") : -1, options,
               reading);
}

Dataset read_arrays(std::span<const double> x, std::span<const double> y, const Options& options,
                    const table::Options& reading) {
  const i64 width = std::ssize(x) / std::max<i64>(std::ssize(y), 1);
  return build(
      std::ssize(y), width, [&](i64 i) { return x.data() + i * width; }, y, -1, options, reading);
}

}  // namespace tercet::linear
