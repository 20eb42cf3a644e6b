// The ranges of priors.
#pragma once

#include "kernels/priors.hpp"

namespace tercet {

struct Interval {
  double low;
  double high;
};

inline double quantile_of(const Prior& prior, double share) {
  return prior.is_free() ? prior.value(prior.from_unit(share)) : prior.center;
}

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
