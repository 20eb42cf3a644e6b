// The Student-t mixture that importance draws and the ensemble's jumps come from.
// All arrays of points are [point][dim].
#pragma once

#include <span>
#include <vector>

#include "host/stats/mixture/clusters.hpp"
#include "kernels/mixture.hpp"

namespace tercet {

// A component is a cluster of radius 1: its factor F gives the scale matrix F F'.
using Components = std::vector<Cluster>;

// Of a Student-t of unit scale, at its centre. Infinite degrees of freedom give a normal.
double log_peak_density(double freedom, double dim);

// q(x) = p prior(x) + (1 - p) sum_k share_k t(x; center_k, F_k F_k'). The prior's share p keeps
// every importance weight below L / p (defensive sampling, Hesterberg 1995).
struct StudentMixture {
  int dim;
  double prior_share = 1;
  Components components = {};

  // The prior is uniform in the unit cube, so this is ln (q / prior).
  std::vector<double> log_densities(std::span<const double> points) const;
  // For kernels. The result points into the table.
  Mixture upload(EllipsoidTable& table) const;
};

// A copy about another centre, with `scale` times the width.
Cluster moved_copy(Cluster component, std::span<const double> center, double scale, double share);

struct Nearest {
  std::size_t component = 0;
  double radius2 = infinity();  // The squared Mahalanobis distance.
};

Nearest nearest_component(const Components& components, std::span<const double> point);

// One step of expectation-maximisation on the shares (Cappe et al. 2008). The points are of equal
// weight. The components' shares then need normalising.
void fit_shares(StudentMixture& mixture, std::span<const double> points);

}  // namespace tercet
