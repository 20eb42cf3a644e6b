#include "host/samplers/ensemble/ladder.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace tercet {
namespace {

constexpr double most_gaps = 63;
constexpr double wanted_refusal = 0.4;

}  // namespace

std::vector<double> first_ladder(int dim, double log_like_spread) {
  const double depth = std::log(std::max(log_like_spread, 2.0));
  const double gaps = std::min(most_gaps, std::ceil(depth / std::log1p(2 / std::sqrt(dim))));
  std::vector<double> betas(static_cast<std::size_t>(gaps) + 1);
  for (std::size_t k = 0; k + 1 < betas.size(); ++k) betas[k] = std::exp(-depth * k / gaps);
  return betas;
}

std::vector<double> respace_ladder(std::span<const double> betas,
                                   std::span<const double> refusals) {
  const double barrier = std::accumulate(refusals.begin(), refusals.end(), 0.0);
  const auto gaps =
      static_cast<int>(std::clamp(std::ceil(barrier / wanted_refusal), 1.0, most_gaps));
  std::vector<double> spaced = {1};
  double passed = 0;
  std::size_t k = 0;
  for (int rung = 1; rung < gaps; ++rung) {
    const double goal = barrier * rung / gaps;
    for (; passed + refusals[k] < goal; ++k) passed += refusals[k];
    const double part = (goal - passed) / refusals[k];
    spaced.push_back(
        betas[k] * (betas[k + 1] > 0 ? std::pow(betas[k + 1] / betas[k], part) : 1 - 0.99 * part));
  }
  spaced.push_back(0);
  return spaced;
}

}  // namespace tercet
