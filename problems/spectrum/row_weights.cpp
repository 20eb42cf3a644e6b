#include "problems/spectrum/row_weights.hpp"

#include <Eigen/Core>
#include <algorithm>
#include <utility>

namespace tercet {
namespace {

// The singularities of ln(variance + x) lie pi from the real axis of z, so on a piece of this
// width so many Chebyshev terms reach the rounding error.
constexpr double piece_width = 2;
constexpr int piece_terms = 18;

Eigen::Map<const Eigen::ArrayXd> array_of(const std::vector<double>& values) {
  return {values.data(), std::ssize(values)};
}

}  // namespace

RowWeights::RowWeights(const TimeSeries& series, Interval range, double tolerance)
    : least_variance_(std::ranges::min(series.variances)), lowest_z_(z_of(range.low)) {
  eliminate(series, range, 2 * tolerance / static_cast<double>(series.y.size()));
  tabulate_norm(series, range);
}

// Each pivot is where the error so far is largest.
void RowWeights::eliminate(const TimeSeries& series, Interval range, double tolerance) {
  const auto variances = array_of(series.variances);
  const auto y = array_of(series.y);
  // Closest near the ends, as the pivots are.
  Eigen::ArrayXd xs = (1 - Eigen::ArrayXd::LinSpaced(512, 0, two_pi / 2).cos()) / 2;
  for (double& x : xs) x = x_of(std::lerp(lowest_z_, z_of(range.high), x));
  Eigen::ArrayXd by_row = Eigen::ArrayXd::Ones(variances.size());
  Eigen::ArrayXd by_x = Eigen::ArrayXd::Ones(xs.size());
  Eigen::Index row = 0;
  Eigen::Index column = 0;
  variances.minCoeff(&row);
  do {
    const double variance = variances[row];
    const double x = xs[column];
    by_row /= variances + x;
    const auto term = array_of(rows_.emplace_back(by_row.begin(), by_row.end()));
    for (double& value : rows_.back()) value *= variance + x;
    const Eigen::ArrayXd times_y = term * y;
    rows_times_y_.emplace_back(times_y.begin(), times_y.end());
    pivots_.push_back({variance, x, {term.sum(), times_y.sum(), (times_y * y).sum()}});
    by_row *= variances - variance;
    by_x *= (xs - x) / (xs + variance);
  } while (by_row.abs().maxCoeff(&row) * by_x.abs().maxCoeff(&column) > tolerance &&
           size() < most_terms);
}

void RowWeights::tabulate_norm(const TimeSeries& series, Interval range) {
  const auto variances = array_of(series.variances);
  const int pieces = 1 + static_cast<int>((z_of(range.high) - lowest_z_) / piece_width);
  norm_series_.resize(static_cast<std::size_t>(pieces) * piece_terms);
  for (int node = 0; node < piece_terms; ++node) {
    const double turns = (node + 0.5) / (2 * piece_terms);
    for (int piece = 0; piece < pieces; ++piece) {
      const double z = lowest_z_ + piece_width * (piece + 0.5 + 0.5 * sincos_turns(turns).cosine);
      const double value = -0.5 * (two_pi * (variances + x_of(z))).log().sum() / piece_terms;
      for (int k = 0; k < piece_terms; ++k)
        norm_series_[piece * piece_terms + k] += 2 * value * sincos_turns(k * turns).cosine;
    }
  }
}

double RowWeights::log_norm(double x) const {
  const double place = (z_of(x) - lowest_z_) / piece_width;
  const auto piece =
      std::clamp<i64>(static_cast<i64>(place), 0, std::ssize(norm_series_) / piece_terms - 1);
  const double u = 2 * (place - static_cast<double>(piece)) - 1;
  const double* series = &norm_series_[piece * piece_terms];
  double last = 0;
  double before = 0;
  for (int k = piece_terms - 1; k > 0; --k)
    before = std::exchange(last, (series[k] - before) + 2 * u * last);
  return 0.5 * series[0] + u * last - before;
}

}  // namespace tercet
