// A positive parameter on the scale of its logarithm: its prior, and a slice sampler.
#pragma once

#include "kernels/gibbs/lane_random.hpp"
#include "kernels/prior.hpp"

namespace tercet::linear {

struct ScalePrior {
  Prior prior = {};
  // If the shape is positive, the square is inverse gamma instead.
  double shape = 0;
  double scale = 0;

  TERCET_HD bool is_inverse_gamma() const { return shape > 0; }
  TERCET_HD bool is_free() const { return is_inverse_gamma() || prior.is_free(); }

  // The range of the logarithm, in which squares neither overflow nor vanish.
  TERCET_HD double lowest() const { return is_inverse_gamma() ? -reach : edge(prior.low, 1); }
  TERCET_HD double highest() const { return is_inverse_gamma() ? reach : edge(prior.high, -1); }
  TERCET_HD double nearest(double x) const { return smaller(larger(x, lowest()), highest()); }

  TERCET_HD double log_norm() const {
    return is_inverse_gamma() ? log(2.0) + shape * log(scale) - log_gamma(shape) : prior.log_norm;
  }

  // The log density of x = ln(value), less the constant log_norm().
  template <class T>
  TERCET_HD T log_kernel(const T& x) const {
    const auto in_reach = fabs(x) <= T(reach);
    if (is_inverse_gamma())
      return select(in_reach, -2 * shape * x - scale * exp(-2.0 * x), T(-infinity()));
    const T natural = prior.logarithmic ? x : exp(x);
    const T value = prior.kind == PriorKind::gamma ? prior.shape * (x - natural * (1 / prior.scale))
                                                   : prior.log_density(natural) - prior.log_norm +
                                                         (prior.logarithmic ? T(0.0) : x);
    return select(in_reach && natural >= T(prior.low) && natural <= T(prior.high), value,
                  T(-infinity()));
  }

 private:
  static constexpr double reach = 230;

  TERCET_HD double edge(double bound, int inwards) const {
    const double x = prior.logarithmic ? bound : log(larger(bound, 0.0));
    const double within = smaller(larger(x, -230.0), 230.0);
    return prior.is_free() ? within + inwards * 1e-15 * (1 + fabs(within)) : within;
  }
};

// One step of Neal's slice sampler. Its first interval is wide for a logarithm, and only shrinks.
template <class T, class LogDensity>
TERCET_HD T slice(const T& start, const LogDensity& log_density, LaneRandom<T>& random) {
  constexpr double width = 8;
  constexpr int most_tries = 200;
  const T level = log_density(start) - random.exponential();
  T low = start - width * random.uniform();
  T high = low + width;
  T found = start;
  auto done = T(0.0) > T(0.0);
  for (int tries = 0; tries < most_tries && !all_lanes(done); ++tries) {
    const T trial = low + (high - low) * random.uniform();
    const auto inside = log_density(trial) > level;
    found = select(inside && !done, trial, found);
    done = done || inside;
    low = select(trial < start, trial, low);
    high = select(trial < start, high, trial);
  }
  return found;
}

}  // namespace tercet::linear
