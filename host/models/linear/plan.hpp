// How many draws a linear model makes and keeps by default. None of it depends on a clock.
#pragma once

#include <algorithm>

#include "host/base/settings.hpp"
#include "host/base/target.hpp"
#include "host/models/linear/regression.hpp"
#include "host/stats/judge.hpp"

namespace tercet::linear {

// With more coefficients than this, draws keep to a budget that follows the size of the data.
inline constexpr int most_narrow_coefficients = 1000;

// The multiplications in one step of a wide chain. Nearly all of them form the rows' covariance.
inline double wide_step_work(const Regression& model) {
  const auto height = static_cast<double>(model.x().rows);
  return height * height * (model.size() + 3 * height);
}

// The default ESS falls as the cost of a draw grows.
inline double ess_target(const Target& target, const Settings& settings) {
  const Regression& model = *target.regression;
  if (settings.ess) return std::max(*settings.ess, least_ess);
  double affordable = 4e6 / model.size();
  if (model.structure == Structure::shrinkage && !model.is_tall())
    affordable = std::min(affordable, 4e10 / wide_step_work(model));
  if (model.shrinkage.is_horseshoe) affordable /= model.is_tall() ? 4 : 20;
  return std::max(least_ess, std::min(settings.ess_target(), affordable));
}

// The number of draws, over all chains, that fit in the memory allowed for them.
inline i64 most_kept_draws(const Regression& model) {
  const Options& options = model.options;
  constexpr double per_megabyte = 0x1p20 / sizeof(double);
  const double usual = model.size() <= most_narrow_coefficients
                           ? max_stored_values
                           : std::max(32 * per_megabyte, 0.45 * model.x().rows * model.size());
  const double values = options.draw_megabytes ? *options.draw_megabytes * per_megabyte : usual;
  return std::max<i64>(100, static_cast<i64>(values) / std::ssize(model.names));
}

}  // namespace tercet::linear
