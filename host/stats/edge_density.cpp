#include "host/stats/edge_density.hpp"

#include <algorithm>

namespace tercet {

EdgeDensity edge_density(std::vector<double> distances) {
  const std::size_t twentieth = distances.size() / 20;
  const std::size_t fifth = 4 * twentieth;
  if (twentieth == 0) return {};
  std::ranges::sort(distances);
  const double reach = distances[fifth];
  if (!(distances[twentieth] > 0)) return {1, 1};
  // The peak is the shortest stretch that holds a fifth of the draws.
  double shortest = reach;
  for (std::size_t k = 0; k + fifth < distances.size(); k += twentieth)
    shortest = std::min(shortest, distances[k + fifth] - distances[k]);
  // A line through the densities in the two halves of the nearest fifth.
  const auto nearer = std::ranges::lower_bound(distances, reach / 2) - distances.begin();
  const double share = static_cast<double>(nearer) / static_cast<double>(fifth);
  return {shortest / (4 * distances[twentieth]), (4 * share - 1) * shortest / reach};
}

}  // namespace tercet
