// A built-in model's data beside the curve that a saved run fitted to them.
#pragma once

#include <Eigen/Core>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "host/io/results/run_record.hpp"
#include "host/models/setup.hpp"

namespace tercet {

struct FittedCurve {
  using Point = std::map<std::string, double>;  // Every parameter, fixed ones included.
  using Curve = std::function<Eigen::ArrayXd(const Point&)>;
  static constexpr int curve_points = 240;

  // For each observation x, y, error and residual; along the curve curve_x, curve, band_low and
  // band_high. x is the redshift, or the phase.
  std::map<std::string, Eigen::ArrayXd> arrays;
  // For a folded curve: period, period_sd, jitter, and the share of the draws at that period.
  std::map<std::string, double> numbers = {};

  // Adds the curve at `best`, and the 5% and 95% quantiles of the curves at these rows of the
  // draws.
  void add_band(const Curve& curve, const Point& best, const Setup& setup, const SavedTable& draws,
                std::span<const std::size_t> rows);
};

// `free_values` are in the order of the set-up's free parameters.
FittedCurve::Point point_at(const Setup& setup, std::span<const double> free_values);

// The column of the fitted data that has this role.
Eigen::ArrayXd fitted_column(const Setup& setup, const std::string& role);

// Fills the log density of each residual, which is normal.
void fill_normal_terms(const Eigen::ArrayXd& residuals, const Eigen::ArrayXd& variances,
                       double* values);

std::vector<std::size_t> all_rows_of(const SavedTable& draws);

}  // namespace tercet
