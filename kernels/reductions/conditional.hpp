// The normal distribution of the linear parameters at one point of the grid. See
// kernels/linear.hpp.
#pragma once

#include "kernels/random.hpp"

namespace tercet {

class Conditional {
 public:
  TERCET_HD Conditional(const double* extras, int count)
      : mean_(extras), factor_(extras + count), n_(count) {}

  TERCET_HD double mean(int i) const { return mean_[i]; }

  // With the precision C C', it is the squared length of column i of the inverse of C. `work` has
  // room for a number for each parameter.
  TERCET_HD double variance(int i, double* work) const {
    double sum = 0;
    for (int row = i; row < n_; ++row) {
      double entry = row == i ? 1 : 0;
      for (int k = i; k < row; ++k) entry -= factor_[row * n_ + k] * work[k];
      work[row] = entry / factor_[row * n_ + row];
      sum += work[row] * work[row];
    }
    return sum;
  }

  TERCET_HD double precision(int i) const {
    double sum = 0;
    for (int k = 0; k <= i; ++k) sum += factor_[i * n_ + k] * factor_[i * n_ + k];
    return sum;
  }

  TERCET_HD void draw(Random& random, double* values) const {
    random.fill_normal(values, n_);
    for (int i = n_ - 1; i >= 0; --i) {
      for (int k = i + 1; k < n_; ++k) values[i] -= factor_[k * n_ + i] * values[k];
      values[i] /= factor_[i * n_ + i];
    }
    for (int i = 0; i < n_; ++i) values[i] += mean_[i];
  }

  // Of values[i], given the later ones. These sum to the log density of all.
  TERCET_HD double log_density(int i, const double* values) const {
    double z = 0;
    for (int k = i; k < n_; ++k) z += factor_[k * n_ + i] * (values[k] - mean_[k]);
    return log(factor_[i * n_ + i]) - half_log_two_pi - 0.5 * z * z;
  }

 private:
  const double* mean_;
  const double* factor_;
  int n_;
};

}  // namespace tercet
