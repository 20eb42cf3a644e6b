#include "host/app/figures/fit.hpp"

#include <fmt/core.h>

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <numeric>

#include "host/stats/weighted.hpp"
#include "problems/supernovae/distance_rule.hpp"

namespace tercet {
namespace {

using Eigen::ArrayXd;
using Point = std::map<std::string, double>;  // Every parameter, fixed ones included.
using Curve = std::function<ArrayXd(const Point&)>;

constexpr int curve_points = 240;
constexpr std::size_t band_draws = 1000;

ArrayXd as_array(const std::vector<double>& values) {
  return ArrayXd::Map(values.data(), std::ssize(values));
}

std::vector<double> as_vector(const ArrayXd& values) { return {values.begin(), values.end()}; }

Point point_at(const Setup& setup, const std::function<double(const std::string&)>& free_value) {
  Point point;
  for (const Parameter& each : setup.parameters)
    point[each.name] = each.prior.is_free() ? free_value(each.name) : each.prior.center;
  return point;
}

std::vector<Point> spread_points(const Setup& setup, const SavedTable& draws,
                                 const std::vector<std::size_t>& rows) {
  std::vector<Point> points;
  for (const std::size_t k : spread_indices(rows.size(), {}, std::min(rows.size(), band_draws))) {
    points.push_back(
        point_at(setup, [&](const std::string& name) { return draws.column(name)[rows[k]]; }));
  }
  return points;
}

// The best fit's curve, and the 5% and 95% quantiles of the draws' curves.
void add_curves(const Curve& curve, const Point& best, const std::vector<Point>& points, Fit& fit) {
  Eigen::ArrayXXd curves(points.size(), curve_points);
  for (Eigen::Index k = 0; k < curves.rows(); ++k) curves.row(k) = curve(points[k]).transpose();
  for (auto values : curves.colwise()) std::sort(values.begin(), values.end());
  const Eigen::Index tail = curves.rows() / 20;
  fit.arrays["curve"] = as_vector(curve(best));
  fit.arrays["band_low"] = as_vector(curves.row(tail).transpose());
  fit.arrays["band_high"] = as_vector(curves.row(curves.rows() - 1 - tail).transpose());
}

// The distance moduli at these redshifts.
Curve moduli_at(const ArrayXd& z) {
  constexpr int nodes = 32;
  const ArrayXd x = z.log1p();
  const DistanceRule rule(nodes, x.maxCoeff());
  return [=, interpolation = rule.interpolation(x)](const Point& point) -> ArrayXd {
    const double w = point.contains("w") ? point.at("w") : -1;
    return (interpolation * node_moduli(rule, point.at("Om"), w)).array() +
           hubble_flow_moduli(z, z) - 5 * std::log10(point.at("H0")) + point.at("M");
  };
}

Fit hubble_diagram(const Setup& setup, const Point& best, const SavedTable& draws) {
  const Columns& columns = setup.model->fitted_data()->columns;
  const ArrayXd z = as_array(columns.at("z"));
  // One curve serves for all once each modulus is moved from its z_hel to its z.
  const ArrayXd z_hel = columns.contains("z_hel") ? as_array(columns.at("z_hel")) : z;
  const ArrayXd mu =
      as_array(columns.at("mu")) - hubble_flow_moduli(z, z_hel) + hubble_flow_moduli(z, z);
  ArrayXd variance = ArrayXd::Zero(z.size());
  if (columns.contains("mu_err")) variance += as_array(columns.at("mu_err")).square();
  if (!setup.model->fitted_data()->covariance.empty())
    variance +=
        Eigen::MatrixXd::Map(setup.model->fitted_data()->covariance.data(), z.size(), z.size())
            .diagonal()
            .array();

  const ArrayXd curve_z =
      ArrayXd::LinSpaced(curve_points, std::log(z.minCoeff() / 1.1), std::log(z.maxCoeff() * 1.1))
          .exp();
  Fit fit = {{{"x", as_vector(z)},
              {"y", as_vector(mu)},
              {"error", as_vector(variance.sqrt())},
              {"residual", as_vector(mu - moduli_at(z)(best))},
              {"curve_x", as_vector(curve_z)}}};
  std::vector<std::size_t> rows(draws.rows());
  std::iota(rows.begin(), rows.end(), 0);
  add_curves(moduli_at(curve_z), best, spread_points(setup, draws, rows), fit);
  return fit;
}

// The Fourier series at these times, which count from t0.
Curve series_at(const ArrayXd& t, int harmonics) {
  return [=](const Point& point) {
    ArrayXd y = ArrayXd::Constant(t.size(), point.at("offset"));
    for (int k = 1; k <= harmonics; ++k) {
      const std::string number = k > 1 ? std::to_string(k) : "";
      const ArrayXd angle = two_pi * k * point.at("f") * t;
      y += point.at('a' + number) * angle.sin() + point.at('b' + number) * angle.cos();
    }
    return y;
  };
}

// On the heaviest peak, which need not hold the best fit.
Fit folded_curve(const Setup& setup, const StoredRun& run, Point best, const SavedTable& draws) {
  const Columns& columns = setup.model->fitted_data()->columns;
  const ArrayXd t = as_array(columns.at("t")) - setup.constants.at("t0");
  const ArrayXd y = as_array(columns.at("y"));
  std::vector<std::size_t> rows(draws.rows());
  std::iota(rows.begin(), rows.end(), 0);
  double f_sd = 0;
  if (const int i = setup.target.scanned(); i >= 0 && !run.saved.modes.empty()) {
    const Mode& peak = run.saved.modes.front();
    const std::vector<double>& f = draws.column("f");
    const auto distance = [&](std::size_t row) { return std::abs(f[row] - peak.center[i]); };
    const std::size_t nearest = std::ranges::min(rows, {}, distance);
    const double reach = std::max(0.5 / (t.maxCoeff() - t.minCoeff()), distance(nearest));
    std::erase_if(rows, [&](std::size_t row) { return distance(row) > reach; });
    f_sd = peak.sd[i];
    if (std::abs(best.at("f") - peak.center[i]) > reach) {
      best = point_at(setup, [&](const std::string& name) {
        return peak.center[std::ranges::find(run.saved.names, name) - run.saved.names.begin()];
      });
    }
  }

  const double f = best.at("f");
  const ArrayXd phase = ArrayXd::LinSpaced(curve_points, 0, 1);
  Fit fit = {
      {{"x", as_vector(f * t - (f * t).floor())},
       {"y", as_vector(y)},
       {"error", columns.contains("y_err") ? columns.at("y_err") : std::vector<double>(y.size())},
       {"residual", as_vector(y - series_at(t, setup.model->fitted_data()->harmonics)(best))},
       {"curve_x", as_vector(phase)}},
      {{"period", 1 / f},
       {"jitter", best.at("jitter")},
       {"period_sd", f_sd / (f * f)},
       {"share", static_cast<double>(rows.size()) / static_cast<double>(draws.rows())}}};
  const ArrayXd middle_cycle = (std::floor(f * t.mean()) + phase) / f;
  add_curves(series_at(middle_cycle, setup.model->fitted_data()->harmonics), best,
             spread_points(setup, draws, rows), fit);
  return fit;
}

}  // namespace

Fit compute_fit(const Setup& setup, const StoredRun& run, const SavedTable& draws) {
  const Point best = point_at(
      setup, [&](const std::string& name) { return run.number("/best_fit/parameters/" + name); });
  return setup.model->fitted_data()->columns.contains("z") ? hubble_diagram(setup, best, draws)
                                                           : folded_curve(setup, run, best, draws);
}

}  // namespace tercet
