// The Chebyshev rule that stands in for the distance integral. See distance_fit.hpp.
#pragma once

#include <Eigen/Core>

#include "host/base/priors.hpp"

namespace tercet {

class DistanceRule {
 public:
  // `count` nodes in x = ln(1 + z), between 0 and `x_max`.
  DistanceRule(int count, double x_max);

  const Eigen::VectorXd& nodes() const { return nodes_; }

  // Maps 1 / E at the nodes to I(x) / x at the nodes.
  const Eigen::MatrixXd& integration() const { return integration_; }

  // Maps values at the nodes to values at `x`.
  Eigen::MatrixXd interpolation(const Eigen::VectorXd& x) const;

 private:
  double x_max_;
  Eigen::VectorXd nodes_;
  Eigen::MatrixXd to_coefficients_;
  Eigen::MatrixXd integration_;
};

// 5 log10(I(x) / x) at the nodes.
Eigen::VectorXd node_moduli(const DistanceRule& rule, double om, double w);

// The rest of a modulus, but for H0 and M: 25 + 5 log10((1 + z_hel) c x).
Eigen::ArrayXd hubble_flow_moduli(const Eigen::ArrayXd& z, const Eigen::ArrayXd& z_hel);

// The smallest rule that is good to 1e-6 mag for all redshifts up to x_max, on a lattice over the
// ranges of Om and w. Throws InputError if `max_nodes` are too few.
DistanceRule choose_distance_rule(double x_max, Interval om, Interval w, int max_nodes);

}  // namespace tercet
