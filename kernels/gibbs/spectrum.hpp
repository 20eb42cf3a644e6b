// A regression under normal priors, along the singular vectors of its predictors times their prior
// sds. Given sigma, the coefficients are independent along those axes.
#pragma once

#include "kernels/portable.hpp"

namespace tercet::linear {

template <class T>
struct AxisNormal {
  T mean;
  T sd;
  T mean_slope;  // By ln sigma.
  T sd_slope;
};

struct Spectrum {
  const double* singular;
  const double* projection;  // Of the response less its prior mean, on the left singular vectors.
  int axes;
  double rows;
  double least_squares;  // The sum of squares that no axis explains.
  bool is_conjugate;     // The prior sds are multiplied by sigma.

  template <class T>
  TERCET_HD T prior_sd(const T& sigma) const {
    return is_conjugate ? sigma : T(1.0);
  }

  // Of the response given ln sigma, with the coefficients integrated out.
  template <class T>
  TERCET_HD T log_marginal(const T& log_sigma) const {
    const T weight = exp(-2.0 * log_sigma);
    T squares(least_squares);
    T log_growth(0.0);
    for (int k = 0; k < axes; ++k) {
      const T growth = 1.0 + singular[k] * singular[k] * (is_conjugate ? T(1.0) : weight);
      squares += projection[k] * projection[k] / growth;
      log_growth += log(growth);
    }
    return -rows * (log_sigma + half_log_two_pi) - 0.5 * (log_growth + squares * weight);
  }

  template <class T>
  TERCET_HD AxisNormal<T> conditional(int k, const T& sigma) const {
    const double d = singular[k];
    const T noise = is_conjugate ? T(1.0) : sigma * sigma;
    const T inverse = 1.0 / (noise + d * d);
    const T mean = d * projection[k] * inverse;
    const T sd = sigma * sqrt(inverse);
    if (is_conjugate) return {mean, sd, T(0.0), sd};
    return {mean, sd, -2.0 * mean * noise * inverse, sd * d * d * inverse};
  }
};

}  // namespace tercet::linear
