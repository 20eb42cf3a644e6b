#include "problems/supernovae/setup.hpp"

#include <Eigen/Cholesky>
#include <Eigen/Core>
#include <Eigen/Householder>
#include <cmath>

#include "host/base/input_error.hpp"
#include "problems/supernovae/distance_rule.hpp"
#include "problems/supernovae/hubble_diagram.hpp"
#include "problems/supernovae/review.hpp"
#include "problems/supernovae/roles.hpp"

namespace tercet {
namespace {

using Eigen::ArrayXd;
using Eigen::MatrixXd;
using Eigen::VectorXd;

constexpr std::string_view reference_csv =
#include "problems/supernovae/reference.csv.inc"
    ;

ArrayXd column(const Data& data, const std::string& role) {
  const std::vector<double>& values = data.columns.at(role);
  return ArrayXd::Map(values.data(), values.size());
}

// Householder reflections leave R in the upper triangle, with the same chi-squared.
void triangularize(MatrixXd& system) {
  VectorXd workspace(system.cols());
  for (Eigen::Index k = 0; k < system.cols(); ++k) {
    auto rest = system.bottomRightCorner(system.rows() - k, system.cols() - k);
    double tau = 0;
    double pivot = 0;
    rest.col(0).makeHouseholderInPlace(tau, pivot);
    rest.rightCols(rest.cols() - 1)
        .applyHouseholderOnTheLeft(rest.col(0).tail(rest.rows() - 1), tau, workspace.data());
    rest.col(0).setZero();
    rest(0, 0) = pivot;
  }
}

// Makes the errors of the rows independent and 1. Returns half the log determinant of the
// covariance.
double whiten(const Data& data, Eigen::Ref<MatrixXd> rows) {
  if (data.covariance.empty()) {
    const ArrayXd error = column(data, "mu_err");
    rows.array().colwise() /= error;
    return error.log().sum();
  }
  MatrixXd covariance = MatrixXd::Map(data.covariance.data(), rows.rows(), rows.rows());
  if (data.columns.contains("mu_err"))
    covariance.diagonal().array() += column(data, "mu_err").square();
  const VectorXd sd = covariance.diagonal().cwiseSqrt();
  const Eigen::LLT<Eigen::Ref<MatrixXd>> cholesky(covariance);
  // A pivot that is only rounding belongs to a singular matrix.
  if (cholesky.info() != Eigen::Success ||
      !(covariance.diagonal().array() > 1e-6 * sd.array()).all()) {
    throw InputError(data.columns.contains("mu_err")
                         ? "--systematics: with the squared errors added, the matrix is not "
                           "positive definite. Check that it belongs to these rows."
                         : "--covariance: the matrix is not positive definite. If it holds only "
                           "the systematics, give it as --systematics.");
  }
  cholesky.matrixL().solveInPlace(rows);
  return covariance.diagonal().array().log().sum();
}

template <bool has_w>
ModelInputs inputs(const Data& data, std::span<const Prior> priors) {
  if (priors.empty()) return {};
  const ArrayXd z = column(data, "z");
  const ArrayXd z_hel = data.columns.contains("z_hel") ? column(data, "z_hel") : z;
  const ArrayXd x = z.log1p();

  constexpr double prior_sds = 6;
  const Interval w = has_w ? value_range(priors[1], prior_sds) : Interval{-1, -1};
  const DistanceRule rule =
      choose_distance_rule(x.maxCoeff(), value_range(priors[0], prior_sds), w, most_distance_nodes);
  const auto nodes = static_cast<int>(rule.nodes().size());

  // Rows of zeros make the system at least square.
  MatrixXd system = MatrixXd::Zero(std::max<Eigen::Index>(z.size(), nodes + 1), nodes + 1);
  system.topRows(z.size()) << rule.interpolation(x),
      column(data, "mu") - hubble_flow_moduli(z, z_hel);
  const double log_norm = -whiten(data, system.topRows(z.size())) - z.size() * half_log_two_pi;
  triangularize(system);

  VectorXd table(nodes * (3 + 2 * nodes));
  table << rule.nodes(), (3 * rule.nodes().array()).exp(), system.col(nodes).head(nodes),
      rule.integration().reshaped<Eigen::RowMajor>(),
      system.topLeftCorner(nodes, nodes).reshaped<Eigen::RowMajor>();
  const double constant = log_norm - 0.5 * std::pow(system(nodes, nodes), 2);
  return {{{"distances", {{table.begin(), table.end()}, nodes}}, {"constant", {{constant}}}},
          log_norm};
}

template <class Model>
AnyModel kernel(const Data& /*data*/) {
  return Model{};
}

void refine_lcdm(const Data& /*data*/, std::span<Parameter> all) {
  all[0].domain.low = all[1].domain.low = 0;
}

// Beyond Om = 1 the dark energy is negative, and for some w so is E^2.
void refine_wcdm(const Data& /*data*/, std::span<Parameter> all) {
  all[0].domain = {0, 1};
  all[1].needs_proper_prior = true;
  all[2].domain.low = 0;
}

}  // namespace

Problem lcdm_problem() {
  return {
      "lcdm",  reference_csv,   supernova_roles(), kernel<LcdmModel>, inputs<false>,  refine_lcdm,
      true,    false,           finish_supernovae, without_z_hel,     hubble_diagram, nullptr,
      nullptr, supernova_terms, supernova_means};
}

Problem wcdm_problem() {
  return {
      "wcdm",  reference_csv,   supernova_roles(), kernel<WcdmModel>, inputs<true>,   refine_wcdm,
      true,    false,           finish_supernovae, without_z_hel,     hubble_diagram, nullptr,
      nullptr, supernova_terms, supernova_means};
}

}  // namespace tercet
