// Builds priors. The arguments must be valid: low < high, sd > 0.
#pragma once

#include <cmath>

#include "kernels/prior.hpp"

namespace tercet {

inline Prior fixed_at(double value) { return {.low = value, .high = value, .center = value}; }

inline Prior uniform(double low, double high) {
  return {.kind = PriorKind::uniform,
          .low = low,
          .high = high,
          .center = 0.5 * (low + high),
          .scale = high - low,
          .log_norm = -std::log(high - low)};
}

inline Prior normal(double mean, double sd, double low = -infinity(), double high = infinity()) {
  Prior prior = {.kind = PriorKind::normal, .low = low, .high = high, .center = mean, .scale = sd};
  prior.cdf_scale = low > mean ? -sd : sd;
  const double at_low = normal_cdf((low - mean) / prior.cdf_scale);
  const double at_high = normal_cdf((high - mean) / prior.cdf_scale);
  prior.cdf_start = at_low;
  prior.cdf_span = at_high - at_low;
  prior.log_norm = -half_log_two_pi - std::log(sd) - std::log(std::abs(prior.cdf_span));
  return prior;
}

inline Prior periodic(double low, double high) {
  Prior prior = uniform(low, high);
  prior.periodic = true;
  return prior;
}

// Improper. Chains start within a few `scale` of `center`.
inline Prior flat(double center, double scale, double low = -infinity(), double high = infinity()) {
  Prior prior = normal(center, scale, low, high);
  prior.kind = PriorKind::flat;
  prior.log_norm = 0;
  return prior;
}

// The prior of a parameter whose logarithm has the given one.
inline Prior exp_of(Prior prior) {
  prior.logarithmic = true;
  return prior;
}

struct Interval {
  double low;
  double high;
};

// The prior's range in its natural coordinate, with unbounded tails cut `sds` from its peak.
inline Interval natural_range(const Prior& prior, double sds) {
  if (prior.kind == PriorKind::fixed || prior.kind == PriorKind::uniform)
    return {prior.low, prior.high};
  const double peak = smaller(larger(prior.center, prior.low), prior.high);
  return {larger(prior.low, peak - sds * prior.scale),
          smaller(prior.high, peak + sds * prior.scale)};
}

inline Interval value_range(const Prior& prior, double sds) {
  const Interval range = natural_range(prior, sds);
  return {prior.value(range.low), prior.value(range.high)};
}

}  // namespace tercet
