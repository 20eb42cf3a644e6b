// The rows' weights 1 / (variance + x), where x is the jitter's square, as a sum of a few terms
// that are each a function of the row times a function of x. A sum over the rows is then known at
// every jitter from a few sums.
//
// The terms are the steps of Gaussian elimination on that Cauchy matrix. After pivots (v_q, x_q),
// the relative error is the product over q of (v - v_q) (x - x_q) / ((v + x_q) (x + v_q)).
#pragma once

#include <cmath>
#include <span>
#include <vector>

#include "host/base/priors.hpp"
#include "problems/spectrum/time_series.hpp"

namespace tercet {

class RowWeights {
 public:
  static constexpr int most_terms = 64;

  // For x in `range`. Where chi-squared is about the number of rows, the log likelihood is off by
  // at most `tolerance`.
  RowWeights(const TimeSeries& series, Interval range, double tolerance);

  int size() const { return static_cast<int>(pivots_.size()); }

  // A term's function of the row, alone or times y.
  std::span<const double> rows(int term, bool times_y) const {
    return times_y ? rows_times_y_[term] : rows_[term];
  }

  // Fills each term's function of x.
  template <class T>
  void factors(const T& x, T* factors) const {
    T error(1.0);
    for (int term = 0; term < size(); ++term) {
      factors[term] = error / (x + pivots_[term].variance);
      error = factors[term] * (x - pivots_[term].x);
    }
  }

  // The sum of the weights times y to a power from 0 to 2.
  template <class T>
  T total(const T* factors, int power) const {
    T sum(0.0);
    for (int term = 0; term < size(); ++term) sum += factors[term] * pivots_[term].totals[power];
    return sum;
  }

  // The log of the likelihood's normalising constant.
  double log_norm(double x) const;

  // The likelihood is smooth in z = ln(1 + x / the least variance).
  double z_of(double x) const { return std::log1p(x / least_variance_); }
  double x_of(double z) const { return least_variance_ * std::expm1(z); }

 private:
  struct Pivot {
    double variance;
    double x;
    double totals[3];
  };

  void eliminate(const TimeSeries& series, Interval range, double tolerance);
  void tabulate_norm(const TimeSeries& series, Interval range);

  double least_variance_;
  std::vector<Pivot> pivots_;
  std::vector<std::vector<double>> rows_;
  std::vector<std::vector<double>> rows_times_y_;
  double lowest_z_;
  std::vector<double> norm_series_;  // [piece of z][Chebyshev coefficient]
};

}  // namespace tercet
