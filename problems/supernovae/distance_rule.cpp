#include "problems/supernovae/distance_rule.hpp"

#include <fmt/core.h>

#include <cmath>
#include <numbers>
#include <vector>

#include "host/base/input_error.hpp"

namespace tercet {
namespace {

using Eigen::ArrayXd;
using Eigen::MatrixXd;
using Eigen::VectorXd;

// Column j holds T_j(s).
MatrixXd chebyshev_values(const ArrayXd& s, int count) {
  MatrixXd values(s.size(), count);
  values.col(0).setOnes();
  values.col(1) = s;
  for (int j = 2; j < count; ++j) {
    values.col(j) = 2 * s * values.col(j - 1).array() - values.col(j - 2).array();
  }
  return values;
}

struct Cosmology {
  double om;
  double w;
};

// A column for each cosmology.
MatrixXd node_moduli(const DistanceRule& rule, const std::vector<Cosmology>& cosmologies) {
  MatrixXd moduli(rule.nodes().size(), cosmologies.size());
  for (Eigen::Index k = 0; k < moduli.cols(); ++k)
    moduli.col(k) = tercet::node_moduli(rule, cosmologies[k].om, cosmologies[k].w);
  return moduli;
}

// The integrand's poles move with ln(Om / (1 - Om)), so the lattice is even in that as well as in
// Om.
std::vector<Cosmology> lattice(Interval om, Interval w) {
  std::vector<double> matter;
  for (int i = 0; i <= 8; ++i) matter.push_back(std::lerp(om.low, om.high, i / 8.0));
  for (int log_odds = -24; log_odds <= 8; ++log_odds) {
    const double value = 1 / (1 + std::exp(-log_odds));
    if (value > om.low && value < om.high) matter.push_back(value);
  }
  const int w_steps = w.low < w.high ? 4 : 0;
  std::vector<Cosmology> cosmologies;
  for (const double value : matter) {
    for (int j = 0; j <= w_steps; ++j)
      cosmologies.push_back({value, std::lerp(w.low, w.high, j / 4.0)});
  }
  return cosmologies;
}

}  // namespace

DistanceRule::DistanceRule(int count, double x_max) : x_max_(x_max) {
  const ArrayXd s =
      -((ArrayXd::LinSpaced(count, 0, count - 1) + 0.5) * std::numbers::pi / count).cos();
  nodes_ = 0.5 * x_max * (s + 1);
  const MatrixXd values = chebyshev_values(s, count + 1);
  to_coefficients_ = values.leftCols(count).transpose() * (2.0 / count);
  to_coefficients_.row(0) /= 2;

  // The integrals of T_j from -1 to s.
  MatrixXd integrals(count, count);
  integrals.col(0) = s + 1;
  integrals.col(1) = 0.5 * (s.square() - 1);
  for (int j = 2; j < count; ++j) {
    const double at_start = (j % 2 == 0 ? 1.0 : -1.0) / (j * j - 1);
    integrals.col(j) =
        (values.col(j + 1) / (2 * j + 2) - values.col(j - 1) / (2 * j - 2)).array() - at_start;
  }
  // dz = (1 + z) dx.
  integration_ = (s + 1).inverse().matrix().asDiagonal() * integrals * to_coefficients_ *
                 nodes_.array().exp().matrix().asDiagonal();
}

MatrixXd DistanceRule::interpolation(const VectorXd& x) const {
  return chebyshev_values(2 * x.array() / x_max_ - 1, nodes_.size()) * to_coefficients_;
}

VectorXd node_moduli(const DistanceRule& rule, double om, double w) {
  const ArrayXd x = rule.nodes();
  const VectorXd inverse_rate = (om * (3 * x).exp() + (1 - om) * (3 * (1 + w) * x).exp()).rsqrt();
  return 5 * (rule.integration() * inverse_rate).array().log10();
}

ArrayXd hubble_flow_moduli(const ArrayXd& z, const ArrayXd& z_hel) {
  constexpr double speed_of_light = 299792.458;  // km/s
  return 25 + 5 * ((1 + z_hel) * speed_of_light * z.log1p()).log10();
}

DistanceRule choose_distance_rule(double x_max, Interval om, Interval w, int max_nodes) {
  // A tenth of the promised 1e-5 mag, which leaves room for points off the lattice.
  constexpr double tolerance = 1e-6;
  const std::vector<Cosmology> cosmologies = lattice(om, w);
  for (int count = 3; count <= max_nodes; ++count) {
    // Errors fall geometrically, so a rule of twice the size serves as the truth.
    const DistanceRule truth(2 * count + 4, x_max);
    DistanceRule rule(count, x_max);
    const MatrixXd error = rule.interpolation(truth.nodes()) * node_moduli(rule, cosmologies) -
                           node_moduli(truth, cosmologies);
    if ((error.array().abs() < tolerance).all()) return rule;
  }
  throw InputError(fmt::format(
      "the distance integral cannot reach 1e-5 mag out to z = {:g} for Om in [{:g}, {:g}] and w in "
      "[{:g}, {:g}]. Check that the z column holds redshifts, or narrow the priors with --prior.",
      std::expm1(x_max), om.low, om.high, w.low, w.high));
}

}  // namespace tercet
