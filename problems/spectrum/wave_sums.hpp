// The sinusoid's likelihood, with its coefficients integrated out, from sums over the rows.
#pragma once

#include "kernels/linear.hpp"
#include "problems/sinusoid/model.hpp"
#include "problems/spectrum/fourier_sums.hpp"
#include "problems/spectrum/row_weights.hpp"

namespace tercet {

// For up to `capacity` harmonics, at one frequency f and one jitter in each lane.
template <int capacity>
struct WaveSums {
  static constexpr int most_coefficients = 2 * capacity + 1;

  // Of weight exp(2 pi i k f t), alone and times y, for k from 0.
  ComplexLanes plain[2 * capacity + 1];
  ComplexLanes times_y[capacity + 1];
  Lanes constant;  // The log likelihood with no signal.

  // Sets what does not depend on f.
  void start(const RowWeights& weights, const Lanes* factors, const Lanes& log_norm) {
    plain[0] = {weights.total(factors, 0), 0.0};
    times_y[0] = {weights.total(factors, 1), 0.0};
    constant = log_norm - 0.5 * weights.total(factors, 2);
  }

  // As integrate_linear(). The diagonal grows by `ridge` times the sum of the weights.
  Lanes integrate(const TimeSeries& series, double ridge, Lanes* conditional) const {
    const int harmonics = capacity == 1 ? 1 : series.harmonics;
    const int offset = 2 * harmonics;
    LinearSystem<Lanes, most_coefficients> system;
    auto& gram = system.gram;
    for (int j = 1; j <= harmonics; ++j) {
      const int sine = 2 * j - 2;
      const int cosine = sine + 1;
      for (int k = 1; k <= j; ++k) {
        const ComplexLanes& sum = plain[j + k];
        const ComplexLanes& difference = plain[j - k];
        gram[sine][2 * k - 2] = 0.5 * (difference.real() - sum.real());
        gram[sine][2 * k - 1] = 0.5 * (sum.imag() + difference.imag());
        gram[cosine][2 * k - 2] = 0.5 * (sum.imag() - difference.imag());
        gram[cosine][2 * k - 1] = 0.5 * (difference.real() + sum.real());
      }
      gram[offset][sine] = plain[j].imag();
      gram[offset][cosine] = plain[j].real();
      system.moment[sine] = times_y[j].imag();
      system.moment[cosine] = times_y[j].real();
    }
    gram[offset][offset] = plain[0].real();
    system.moment[offset] = times_y[0].real();
    system.constant = constant;
    const Prior* priors[most_coefficients];
    for (int j = 0; j <= offset; ++j) {
      gram[j][j] += ridge * plain[0].real();
      system.origin[j] = j == offset ? series.level : 0;
      priors[j] = &series.coefficients[j];
    }
    return integrate_linear(system, offset + 1, priors, conditional);
  }
};

}  // namespace tercet
