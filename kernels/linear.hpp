// Integrates out the parameters in which a normal likelihood is linear.
#pragma once

#include "kernels/portable.hpp"
#include "kernels/prior.hpp"

namespace tercet {

// ln L = constant + moment . d - d' gram d / 2, where d is the linear parameters less `origin`.
template <class T, int N>
struct LinearSystem {
  T gram[N][N];  // The lower triangle.
  T moment[N];
  T constant;
  double origin[N];
};

// Given the other parameters, the n linear ones are normal. The extras of a collapsed answer are
// their mean, then the n x n lower Cholesky factor of their precision, row by row.
TERCET_HD constexpr int conditional_size(int n) { return n + n * n; }

// Returns the log of the likelihood times the priors, integrated over the first n linear
// parameters. The integral ignores the priors' bounds, so the caller must check that they cut
// nothing off. A fixed parameter is substituted, and gets the mean `value` and unit precision.
template <class T, int N>
TERCET_HD T integrate_linear(LinearSystem<T, N>& system, int n, const Prior* const* priors,
                             T* conditional) {
  auto& gram = system.gram;
  auto& moment = system.moment;
  T log_integral = system.constant;
  for (int i = 0; i < n; ++i) {
    const Prior& prior = *priors[i];
    const double center = prior.center - system.origin[i];
    if (prior.is_free()) {
      // A uniform prior gets a trace of precision, which keeps a degenerate design finite.
      const double precision =
          (prior.kind == PriorKind::normal ? 1 : 1e-8) / (prior.scale * prior.scale);
      log_integral += prior.log_norm + half_log_two_pi - 0.5 * precision * center * center;
      moment[i] += precision * center;
      gram[i][i] = gram[i][i] * (1 + 1e-14) + precision;
      continue;
    }
    log_integral += center * (moment[i] - 0.5 * center * gram[i][i]);
    for (int j = 0; j < n; ++j) {
      T& entry = j < i ? gram[i][j] : gram[j][i];
      moment[j] -= center * entry;
      entry = T(i == j ? 1.0 : 0.0);
    }
    moment[i] = T(0.0);
  }

  T* mean = conditional;
  T* factor = conditional + n;
  T inverse_pivot[N];
  for (int i = 0; i < n; ++i) {
    for (int j = 0; j <= i; ++j) {
      T entry = gram[i][j];
      for (int k = 0; k < j; ++k) entry -= factor[i * n + k] * factor[j * n + k];
      factor[j * n + i] = T(0.0);
      factor[i * n + j] =
          j < i ? entry * inverse_pivot[j] : sqrt(larger(entry, 1e-15 * gram[i][i]));
    }
    inverse_pivot[i] = 1.0 / factor[i * n + i];
    for (int k = 0; k < i; ++k) moment[i] -= factor[i * n + k] * moment[k];
    moment[i] *= inverse_pivot[i];
    log_integral += 0.5 * moment[i] * moment[i];
    if (priors[i]->is_free()) log_integral += log(inverse_pivot[i]);
  }
  for (int i = n - 1; i >= 0; --i) {
    for (int k = i + 1; k < n; ++k) moment[i] -= factor[k * n + i] * moment[k];
    moment[i] *= inverse_pivot[i];
    mean[i] = priors[i]->is_free() ? moment[i] + system.origin[i] : T(priors[i]->center);
  }
  return log_integral;
}

}  // namespace tercet
