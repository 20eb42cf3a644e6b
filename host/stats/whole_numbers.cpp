#include "host/stats/whole_numbers.hpp"

#include <algorithm>
#include <cmath>
#include <map>

namespace tercet {

bool are_whole(std::span<const double> draws) {
  return std::ranges::all_of(draws, [](double x) { return x - std::floor(x) == 0; });
}

void set_whole_quantiles(std::span<const double> draws, std::span<const double> weights,
                         Marginal& marginal) {
  std::map<double, double> masses;
  double total = 0;
  for (std::size_t k = 0; k < draws.size(); ++k) {
    const double weight = weights.empty() ? 1 : weights[k];
    masses[draws[k]] += weight;
    total += weight;
  }
  double below = 0;
  for (const auto& [value, mass] : masses) {
    if (below < 0.05 * total) marginal.q05 = value;
    if (below < 0.5 * total) marginal.q50 = value;
    if (below < 0.95 * total) marginal.q95 = value;
    below += mass;
  }
}

}  // namespace tercet
