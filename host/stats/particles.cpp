#include "host/stats/particles.hpp"

#include <algorithm>
#include <complex>

namespace tercet {

double quantile_of(std::vector<double> values, double level) {
  const auto nth = values.begin() + static_cast<i64>(level * static_cast<double>(values.size()));
  std::ranges::nth_element(values, nth);
  return *nth;
}

std::vector<double> unrolled(const Prior* priors, const Particles& draws) {
  std::vector<double> points = draws.points();
  for (int i = 0; i < draws.dim; ++i) {
    if (!priors[i].periodic) continue;
    std::complex<double> sum;
    for (std::size_t at = i; at < points.size(); at += draws.dim)
      sum += std::polar(1.0, points[at]);
    for (std::size_t at = i; at < points.size(); at += draws.dim)
      points[at] = std::arg(sum) + std::remainder(points[at] - std::arg(sum), two_pi);
  }
  return points;
}

Particles spread_of(const Particles& draws, int count) {
  Particles some = {draws.dim};
  for (i64 k = 0; k < count; ++k)
    some.append(draws.row((2 * k + 1) * draws.size() / (i64{2} * count)));
  return some;
}

}  // namespace tercet
