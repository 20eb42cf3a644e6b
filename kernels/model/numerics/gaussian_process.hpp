// The likelihood of a Gaussian process with independent noise, and the factor of its covariance.
#pragma once

#include "kernels/model/numerics/cholesky.hpp"
#include "kernels/model/numerics/covariances.hpp"

namespace tercet::model {
namespace numerics {

template <class T>
struct SeriesRow {
  double gap;  // Since the row before.
  T residual;
  T noise_variance;
};

// The Kalman filter, in a form that needs only the h, A and g of covariances.hpp. Given the rows so
// far, `mean` is that of the state, and `explained` the part of its covariance that they remove.
template <class T, class Kernel, class RowAt>
TERCET_HD T filtered_log_density(const Kernel& kernel, int rows, const RowAt& row_at) {
  constexpr int most = Kernel::most_states;
  const int n = kernel.states();
  T g[most] = {};
  T mean[most] = {};
  T explained[most][most] = {};
  T shared[most] = {};  // The covariance of the state with the row.
  kernel.fill(g);
  T total(0.0);
  TERCET_UNROLL_SIZED
  for (int k = 0; k < rows; ++k) {
    const SeriesRow<T> row = row_at(k);
    const auto step = kernel.step(row.gap);
    step(mean);
    for (int i = 0; i < n; ++i) step(explained[i]);
    for (int i = 0; i < n; ++i) {
      for (int j = 0; j < i; ++j) {
        const T other = explained[j][i];
        explained[j][i] = explained[i][j];
        explained[i][j] = other;
      }
    }
    for (int i = 0; i < n; ++i) {
      step(explained[i]);
      shared[i] = g[i] - kernel.read(explained[i]);
    }
    const T variance = row.noise_variance + kernel.read(shared);
    const T precision = 1.0 / variance;
    const T surprise = row.residual - kernel.read(mean);
    total += surprise * surprise * precision + log(variance);
    for (int i = 0; i < n; ++i) {
      const T gain = shared[i] * precision;
      mean[i] += gain * surprise;
      for (int j = 0; j <= i; ++j) explained[j][i] = explained[i][j] += gain * shared[j];
    }
  }
  return -0.5 * total - rows * half_log_two_pi;
}

// The places of x's elements, in rising order of those. By Shell's sort.
template <class Context, Vector X>
TERCET_HD Indices rising_order(Context& m, const X& x) {
  const int n = x.size();
  const double* order = fill_table<double>(m, n, [&](double* places) {
    const auto at = [&](int k) { return element(x, static_cast<int>(places[k])); };
    for (int k = 0; k < n; ++k) places[k] = k;
    for (int gap = n; gap > 1;) {
      gap = gap < 5 ? 1 : static_cast<int>(gap / 2.2);
      for (int k = gap; k < n; ++k) {
        for (int j = k; j >= gap && at(j) < at(j - gap); j -= gap) {
          const double other = places[j - gap];
          places[j - gap] = places[j];
          places[j] = other;
        }
      }
    }
  });
  return {order, n, n, -1};
}

template <Vector X>
TERCET_HD int count_of(const X& x) {
  static_assert(Constant<decltype(element(x, 0))>, "a Gaussian process's points must be data");
  return x.size();
}

TERCET_HD int count_of(const Matrix& x) { return x.rows(); }

template <Vector X>
TERCET_HD double distance_between(const X& x, int i, int j) {
  return fabs(element(x, i) - element(x, j));
}

TERCET_HD double distance_between(const Matrix& x, int i, int j) {
  return sqrt(sum(square(x.row(i) - x.row(j))));
}

}  // namespace numerics

// `x` is a vector, or a matrix with a row for each point. `noise` is one sd, or one for each.
template <class Context, numerics::Covariance Kernel, class X, Operand Noise>
TERCET_HD auto gp_cholesky(Context& m, const Kernel& kernel, const X& x, const Noise& noise,
                           int line = TERCET_CALLING_LINE) {
  const int n = numerics::count_of(x);
  require(!Vector<Noise> || common_size(line, noise) == n,
          "a Gaussian process needs one noise, or one for each point", line);
  const auto entry = [&](int i, int j) {
    decltype(kernel(0.0) + element(noise, i)) value = kernel(numerics::distance_between(x, i, j));
    if (i == j) value += square(element(noise, i));
    return value;
  };
  return cholesky(m, n, entry, line);
}

// Of residuals with mean 0. It takes linear time if x is a vector and the kernel allows that.
template <class Context, numerics::Covariance Kernel, class X, Vector Residuals, Operand Noise>
TERCET_HD typename Context::Real gp_log_density(Context& m, const Kernel& kernel, const X& x,
                                                const Residuals& residuals, const Noise& noise,
                                                int line = TERCET_CALLING_LINE) {
  using Real = typename Context::Real;
  const int n = numerics::count_of(x);
  require(common_size(line, residuals, noise) == n,
          "a Gaussian process needs one residual for each point", line);
  if constexpr (numerics::HasStates<Kernel> && Vector<X>) {
    const Indices order = numerics::rising_order(m, x);
    return numerics::filtered_log_density<Real>(kernel, n, [&](int k) {
      const int i = order[k];
      return numerics::SeriesRow<Real>{element(x, i) - element(x, order[k > 0 ? k - 1 : 0]),
                                       element(residuals, i), square(element(noise, i))};
    });
  } else {
    const auto factor = gp_cholesky(m, kernel, x, noise, line);
    const Real chi2 = sum(square(solve_lower(m, factor, residuals, line)));
    return -0.5 * (chi2 + log_determinant(factor)) - n * half_log_two_pi;
  }
}

}  // namespace tercet::model
