// The nodes of a finished grid, as weighted points in all free parameters.
#pragma once

#include <vector>

#include "host/samplers/grid/mesh.hpp"

namespace tercet {

struct Quadrature {
  // Linear parameters stand at their conditional means. Weights sum to 1. A floor's are last.
  Draws nodes;
  // For each parameter its conditional variance at each node; empty for those on the grid.
  std::vector<std::vector<double>> variances;
  // For each node, an upper bound on the share of it that the linear parameters' priors cut off.
  std::vector<double> cut;
  double total_cut = 0;
  int most_cut_parameter = 0;
  // The integral takes the signal's chi-squared off the total, and loses digits if both are huge.
  double rounding_error = 0;
};

// Throws GridRefusal.
Quadrature evaluate_nodes(RunContext& context, const Mesh& mesh);

// Throws GridRefusal if the priors cut off more than `most_cut`, or rounding spoils the integral.
void require_exact_integral(const Target& target, const Quadrature& quadrature, double most_cut);

}  // namespace tercet
