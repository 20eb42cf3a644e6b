#include "problems/supernovae/hubble_diagram.hpp"

#include <cmath>

#include "problems/supernovae/distance_rule.hpp"

namespace tercet {
namespace {

// The distance moduli at these redshifts.
FittedCurve::Curve moduli_at(const Eigen::ArrayXd& z) {
  constexpr int nodes = 32;
  const Eigen::ArrayXd x = z.log1p();
  const DistanceRule rule(nodes, x.maxCoeff());
  return [rule, flow = hubble_flow_moduli(z, z), interpolation = rule.interpolation(x)](
             const FittedCurve::Point& point) -> Eigen::ArrayXd {
    const double w = point.contains("w") ? point.at("w") : -1;
    return (interpolation * node_moduli(rule, point.at("Om"), w)).array() + flow -
           5 * std::log10(point.at("H0")) + point.at("M");
  };
}

// One curve serves for all once each modulus is moved from its z_hel to its z.
Eigen::ArrayXd observed_moduli(const Setup& setup) {
  const Eigen::ArrayXd z = fitted_column(setup, "z");
  const Eigen::ArrayXd z_hel =
      setup.model->fitted_data()->columns.contains("z_hel") ? fitted_column(setup, "z_hel") : z;
  return fitted_column(setup, "mu") - hubble_flow_moduli(z, z_hel) + hubble_flow_moduli(z, z);
}

}  // namespace

RowTerms supernova_terms(const Setup& setup) {
  return [curve = moduli_at(fitted_column(setup, "z")), mu = observed_moduli(setup),
          variances = fitted_column(setup, "mu_err").square().eval()](
             const FittedCurve::Point& point, double* values) {
    fill_normal_terms(mu - curve(point), variances, values);
  };
}

RowMeans supernova_means(const Setup& /*setup*/, const Columns& rows) {
  const auto column = [&](const std::string& role) -> Eigen::ArrayXd {
    return Eigen::ArrayXd::Map(rows.at(role).data(), std::ssize(rows.at(role)));
  };
  const Eigen::ArrayXd z = column("z");
  const Eigen::ArrayXd shifts =
      hubble_flow_moduli(z, column(rows.contains("z_hel") ? "z_hel" : "z")) -
      hubble_flow_moduli(z, z);
  return [curve = moduli_at(z), shifts](const FittedCurve::Point& point, double* means) {
    Eigen::ArrayXd::Map(means, shifts.size()) = curve(point) + shifts;
    return 0.0;
  };
}

FittedCurve hubble_diagram(const Setup& setup, const RunRecord& run, const SavedTable& draws) {
  using Eigen::ArrayXd;
  const Data& data = *setup.model->fitted_data();
  const ArrayXd z = fitted_column(setup, "z");
  const ArrayXd mu = observed_moduli(setup);
  ArrayXd variance = ArrayXd::Zero(z.size());
  if (data.columns.contains("mu_err")) variance += fitted_column(setup, "mu_err").square();
  if (!data.covariance.empty())
    variance += Eigen::MatrixXd::Map(data.covariance.data(), z.size(), z.size()).diagonal().array();

  const ArrayXd curve_z =
      ArrayXd::LinSpaced(FittedCurve::curve_points, std::log(z.minCoeff() / 1.1),
                         std::log(z.maxCoeff() * 1.1))
          .exp();
  const FittedCurve::Point best = point_at(setup, run.best_fit.parameters);
  FittedCurve fit = {{{"x", z},
                      {"y", mu},
                      {"error", variance.sqrt()},
                      {"residual", mu - moduli_at(z)(best)},
                      {"curve_x", curve_z}}};
  fit.add_band(moduli_at(curve_z), best, setup, draws, all_rows_of(draws));
  return fit;
}

}  // namespace tercet
