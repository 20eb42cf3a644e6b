// How high a posterior's density stands at an edge of its prior.
#pragma once

#include <vector>

namespace tercet {

// Both are shares of the density at the peak.
struct EdgeDensity {
  double beside = 0;  // Over the twentieth of the draws that is nearest to the edge.
  double at = 0;      // Extrapolated to the edge, so near 0 for one that vanishes there.
};

// From equally weighted draws, given as their distances from the edge.
EdgeDensity edge_density(std::vector<double> distances);

}  // namespace tercet
