// Supernovae in a flat universe, with a cosmological constant or with w free.
#pragma once

#include "kernels/model/define.hpp"
#include "problems/supernovae/distance_fit.hpp"

namespace tercet::model {

template <bool has_w, class Context>
TERCET_HD DistanceFit<has_w> distance_fit(Context& m) {
  const Matrix table = m.matrix("distances");
  return {table.values, table.rows() / 2 - 1, m.number("constant")};
}

// With the hand-derived gradient.
template <bool has_w, class Context, class Real>
TERCET_HD void observe_distances(Context& m, const Real& om, const Real& w, const Real& h0,
                                 const Real& offset) {
  using V = typename Real::Value;
  const V values[] = {raw(om), raw(w), raw(h0), raw(offset)};
  V slopes[] = {V(0.0), V(0.0), V(0.0), V(0.0)};
  const DistanceFit<has_w> fit = distance_fit<has_w>(m);
  // Each node has its share of two matrices, forwards and back, and its own functions.
  spend<Real>(fit.nodes * (6.0 * fit.nodes + cost::root + 2 * cost::division + cost::logarithm +
                           (has_w ? cost::exponential : 0)));
  const V log_like = fit.template log_like<is_tracked<Real>>(values, slopes);
  m.add(chain(log_like, slopes[0], om, slopes[1], w, slopes[2], h0, slopes[3], offset));
  m.assume_smooth();
}

TERCET_MODEL(Lcdm, m) {
  const Real om = m.parameter("Om", Uniform(0.05, 0.6));
  const Real h0 = m.parameter("H0", Uniform(55, 85));
  const Real offset = m.parameter("M", Fixed(0));
  observe_distances<false>(m, om, Real(-1), h0, offset);
}

TERCET_MODEL(Wcdm, m) {
  const Real om = m.parameter("Om", Uniform(0.05, 0.6));
  const Real w = m.parameter("w", Uniform(-2.5, -0.3));
  const Real h0 = m.parameter("H0", Fixed(70));
  const Real offset = m.parameter("M", Fixed(0));
  observe_distances<true>(m, om, w, h0, offset);
}

}  // namespace tercet::model
