#pragma once

#include <vector>

#include "host/samplers/context.hpp"

namespace tercet {

// A weighted sample in the unit cube, and the evidence that it gives.
struct WeightedPoints {
  std::vector<double> points;   // [point][dim]
  std::vector<double> weights;  // They sum to 1.
  double log_z = 0;
  double log_z_err = 0;
  Findings findings;
  std::vector<double> log_like = {};  // Of each point, or empty if it is not known.

  // As parameter values, without the points of no weight.
  Draws to_draws(RunContext& context) const;
};

// Findings for the parameters that lie so far in a normal prior's tail that quantiles, in double
// precision, cannot place them.
Findings pressed_into_tails(const Target& target, const WeightedPoints& sample);

// The errors are those of independent draws.
Result summarize_weighted_points(RunContext& context, const WeightedPoints& sample);

inline constexpr double negligible_weight = 1e-20;

}  // namespace tercet
