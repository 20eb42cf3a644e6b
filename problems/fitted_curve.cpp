#include "problems/fitted_curve.hpp"

#include <algorithm>
#include <numeric>

#include "host/stats/weighted.hpp"

namespace tercet {

FittedCurve::Point point_at(const Setup& setup, std::span<const double> free_values) {
  FittedCurve::Point point;
  auto next = free_values.begin();
  for (const Parameter& each : setup.parameters)
    point[each.name] = each.prior.is_free() ? *next++ : each.prior.center;
  return point;
}

Eigen::ArrayXd fitted_column(const Setup& setup, const std::string& role) {
  const std::vector<double>& values = setup.model->fitted_data()->columns.at(role);
  return Eigen::ArrayXd::Map(values.data(), std::ssize(values));
}

void fill_normal_terms(const Eigen::ArrayXd& residuals, const Eigen::ArrayXd& variances,
                       double* values) {
  Eigen::ArrayXd::Map(values, residuals.size()) =
      -0.5 * (residuals.square() / variances + variances.log()) - half_log_two_pi;
}

std::vector<std::size_t> all_rows_of(const SavedTable& draws) {
  std::vector<std::size_t> rows(draws.rows());
  std::iota(rows.begin(), rows.end(), 0);
  return rows;
}

void FittedCurve::add_band(const Curve& curve, const Point& best, const Setup& setup,
                           const SavedTable& draws, std::span<const std::size_t> rows) {
  constexpr std::size_t band_draws = 1000;
  const auto picks = spread_indices(rows.size(), {}, std::min(rows.size(), band_draws));
  Eigen::ArrayXXd curves(picks.size(), curve_points);
  for (Eigen::Index k = 0; k < curves.rows(); ++k) {
    std::vector<double> draw(draws.columns.size());
    for (std::size_t i = 0; i < draw.size(); ++i) draw[i] = draws.columns[i][rows[picks[k]]];
    curves.row(k) = curve(point_at(setup, draw)).transpose();
  }
  for (auto values : curves.colwise()) std::sort(values.begin(), values.end());
  const Eigen::Index tail = curves.rows() / 20;
  arrays["curve"] = curve(best);
  arrays["band_low"] = curves.row(tail).transpose();
  arrays["band_high"] = curves.row(curves.rows() - 1 - tail).transpose();
}

}  // namespace tercet
