#include "problems/sinusoid/folded_curve.hpp"

#include <algorithm>
#include <cmath>

#include "problems/sinusoid/model.hpp"

namespace tercet {
namespace {

// The Fourier series at these times, which count from t0.
FittedCurve::Curve series_at(const Eigen::ArrayXd& t, int harmonics) {
  return [=](const FittedCurve::Point& point) {
    Eigen::ArrayXd y = Eigen::ArrayXd::Constant(t.size(), point.at("offset"));
    for (int k = 1; k <= harmonics; ++k) {
      const std::string number = k > 1 ? std::to_string(k) : "";
      const Eigen::ArrayXd angle = two_pi * k * point.at("f") * t;
      y += point.at('a' + number) * angle.sin() + point.at('b' + number) * angle.cos();
    }
    return y;
  };
}

}  // namespace

RowTerms sinusoid_terms(const Setup& setup, const std::vector<double>& errors) {
  const Eigen::ArrayXd t = fitted_column(setup, "t") - setup.constants.at("t0");
  const Eigen::ArrayXd variances = Eigen::ArrayXd::Map(errors.data(), t.size()).square();
  return [variances, curve = series_at(t, setup.model->fitted_data()->harmonics),
          y = fitted_column(setup, "y")](const FittedCurve::Point& point, double* values) {
    fill_normal_terms(y - curve(point), variances + std::pow(point.at("jitter"), 2), values);
  };
}

void recall_harmonics(const RunRecord& run, ModelRequest& request) {
  for (const auto& [name, prior] : run.priors) {
    const int next = request.harmonics + 1;
    if (next <= most_harmonics && name == 'a' + std::to_string(next)) request.harmonics = next;
  }
}

Estimate period_of_first_mode(const RunRecord& run) {
  const std::size_t f = run.index_of("f");
  if (f == run.names.size()) return no_estimate;
  const Mode& mode = run.modes.front();
  return {1 / mode.center[f], mode.sd[f] / std::pow(mode.center[f], 2)};
}

FittedCurve folded_curve(const Setup& setup, const RunRecord& run, const SavedTable& draws) {
  using Eigen::ArrayXd;
  const Data& data = *setup.model->fitted_data();
  const ArrayXd t = fitted_column(setup, "t") - setup.constants.at("t0");
  const ArrayXd y = fitted_column(setup, "y");
  FittedCurve::Point best = point_at(setup, run.best_fit.parameters);
  std::vector<std::size_t> rows = all_rows_of(draws);
  double f_sd = 0;
  if (const int i = setup.target.scanned(); i >= 0 && !run.modes.empty()) {
    const Mode& peak = run.modes.front();
    const std::vector<double>& f = draws.column("f");
    const auto distance = [&](std::size_t row) { return std::abs(f[row] - peak.center[i]); };
    const std::size_t nearest = std::ranges::min(rows, {}, distance);
    const double reach = std::max(0.5 / (t.maxCoeff() - t.minCoeff()), distance(nearest));
    std::erase_if(rows, [&](std::size_t row) { return distance(row) > reach; });
    f_sd = peak.sd[i];
    if (std::abs(best.at("f") - peak.center[i]) > reach) best = point_at(setup, peak.center);
  }

  const double f = best.at("f");
  const ArrayXd phase = ArrayXd::LinSpaced(FittedCurve::curve_points, 0, 1);
  FittedCurve fit = {
      {{"x", f * t - (f * t).floor()},
       {"y", y},
       {"error", data.columns.contains("y_err") ? fitted_column(setup, "y_err")
                                                : ArrayXd(ArrayXd::Zero(y.size()))},
       {"residual", y - series_at(t, data.harmonics)(best)},
       {"curve_x", phase}},
      {{"period", 1 / f},
       {"jitter", best.at("jitter")},
       {"period_sd", f_sd / (f * f)},
       {"share", static_cast<double>(rows.size()) / static_cast<double>(draws.rows())}}};
  const ArrayXd middle_cycle = (std::floor(f * t.mean()) + phase) / f;
  fit.add_band(series_at(middle_cycle, data.harmonics), best, setup, draws, rows);
  return fit;
}

}  // namespace tercet
