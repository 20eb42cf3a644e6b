// The Student-t mixture that importance draws and the ensemble's jumps come from, and its fitter.
// All arrays of points are [point][dim].
#pragma once

#include <span>
#include <vector>

#include "host/stats/mixture/clusters.hpp"
#include "kernels/mixture.hpp"

namespace tercet {

// A component is a cluster of radius 1: its factor F gives the scale matrix F F'.
using Components = std::vector<Cluster>;

// The prior is uniform in the unit cube, where a device's kernels work. In normal scores, the
// normal quantiles of the cube, it is a standard normal and has no edges for a fit to miss.
enum class Coordinates { unit_cube, normal_scores };

// q(x) = p prior(x) + (1 - p) sum_k share_k t(x; center_k, F_k F_k'). The prior's share p keeps
// every importance weight below L / p (defensive sampling, Hesterberg 1995).
struct StudentMixture {
  int dim;
  Coordinates coordinates;
  double prior_share = 1;
  Components components = {};

  // Even, and in normal scores rising with the dimension, since heavy tails waste more draws there.
  int degrees_of_freedom() const {
    return coordinates == Coordinates::unit_cube ? Mixture::freedom : 6 + dim + dim % 2;
  }

  // ln (q / prior), which is the same in both coordinates.
  std::vector<double> log_densities(std::span<const double> points) const;
  // In normal scores.
  void draw(Random random, double* point) const;
  // In the unit cube, for kernels. The result points into the table.
  Mixture upload(EllipsoidTable& table) const;
};

Cluster component_of(double share, std::span<const double> center,
                     std::span<const double> covariance);

// One component with the total share, mean and covariance of them all.
Cluster merged(const Components& components);

// A copy about another centre, with `scale` times the width.
Cluster moved_copy(Cluster component, std::span<const double> center, double scale, double share);

struct Nearest {
  std::size_t component = 0;
  double radius2 = infinity();  // The squared Mahalanobis distance.
};

Nearest nearest_component(const Components& components, std::span<const double> point);

// The fitter is expectation-maximisation on importance draws (Cappe et al. 2008).
//
// This takes one step on the shares alone, which suits shapes that are known from elsewhere. The
// points are of equal weight. The components' shares then need normalising.
void fit_shares(StudentMixture& mixture, std::span<const double> points);

// This moves the shapes too, as those of normals, and splits and merges them by Akaike's criterion
// with the Kish ESS for the number of points. It splits none once they are `most_fitted_shapes`.
Components fit_shapes(const Components& start, std::span<const double> points,
                      std::span<const double> weights);

inline constexpr std::size_t most_fitted_shapes = 40;

}  // namespace tercet
