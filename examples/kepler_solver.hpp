// Kepler's equation, M = E - e sin E, for 0 <= e < 1.
#pragma once

#include <tercet/model.hpp>

// For |M| <= pi. It takes a fixed number of steps, so that all SIMD lanes do the same work.
template <class Number>
Number eccentric_anomaly(Number mean_anomaly, Number e) {
  // With the sine cut after its cubic term, either term alone gives an E that is too large.
  Number target = fabs(mean_anomaly);
  Number anomaly = minimum(target / (1 - e), pow(6 * target / maximum(e, 1e-3), 1.0 / 3));
  anomaly = minimum(maximum(anomaly, target), minimum(target + e, pi));
  for (int step = 0; step < 3; ++step) {  // Each has fourth order (Danby and Burkardt 1983).
    Number e_sin = e * sin(anomaly);
    Number e_cos = e * cos(anomaly);
    Number miss = anomaly - e_sin - target;
    Number change = miss / (1 - e_cos);
    change = miss / (1 - e_cos - 0.5 * change * e_sin);
    anomaly -= miss / (1 - e_cos - change * (0.5 * e_sin - change * e_cos * (1.0 / 6)));
  }
  return select(mean_anomaly < 0, -anomaly, anomaly);
}
