// The normal distribution of the linear parameters at one point of the grid. See
// kernels/linear.hpp.
#pragma once

#include <cmath>
#include <vector>

#include "kernels/random.hpp"

namespace tercet {

class Conditional {
 public:
  Conditional(const double* extras, int count)
      : mean_(extras), factor_(extras + count), n_(count) {}

  double mean(int i) const { return mean_[i]; }

  // With the precision C C', it is the squared length of column i of the inverse of C.
  double variance(int i, std::vector<double>& work) const {
    work.resize(n_);
    double sum = 0;
    for (int row = i; row < n_; ++row) {
      double entry = row == i ? 1 : 0;
      for (int k = i; k < row; ++k) entry -= factor_[row * n_ + k] * work[k];
      work[row] = entry / factor_[row * n_ + row];
      sum += work[row] * work[row];
    }
    return sum;
  }

  double precision(int i) const {
    double sum = 0;
    for (int k = 0; k <= i; ++k) sum += factor_[i * n_ + k] * factor_[i * n_ + k];
    return sum;
  }

  void draw(Random& random, std::vector<double>& values) const {
    values.resize(n_);
    random.fill_normal(values.data(), n_);
    for (int i = n_ - 1; i >= 0; --i) {
      for (int k = i + 1; k < n_; ++k) values[i] -= factor_[k * n_ + i] * values[k];
      values[i] /= factor_[i * n_ + i];
    }
    for (int i = 0; i < n_; ++i) values[i] += mean_[i];
  }

  // Of values[i], given the later ones. These sum to the log density of all.
  double log_density(int i, const std::vector<double>& values) const {
    double z = 0;
    for (int k = i; k < n_; ++k) z += factor_[k * n_ + i] * (values[k] - mean_[k]);
    return std::log(factor_[i * n_ + i]) - half_log_two_pi - 0.5 * z * z;
  }

 private:
  const double* mean_;
  const double* factor_;
  int n_;
};

}  // namespace tercet
