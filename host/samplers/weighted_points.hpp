#pragma once

#include "host/samplers/context.hpp"
#include "host/stats/weighted.hpp"

namespace tercet {

// A weighted sample in the unit cube, and the evidence that it gives. Its arrays share a device.
struct WeightedPoints {
  Buffer<double> points;   // [point][dim]
  Buffer<double> weights;  // They sum to 1.
  Buffer<double> log_like;
  double log_z = 0;
  double log_z_err = 0;
  Findings findings = {};

  // So many points of equal weight, on the host, as [point][dim].
  std::vector<double> resample(i64 count) const;
  // The parameter values of some of the points, on the same device.
  Draws place(const Target& target, RowList rows, int traits = 0) const;
  // With their weights and likelihoods, and without the points of no weight.
  Draws to_draws(const Target& target) const;
};

// Findings for the parameters that lie so far in a normal prior's tail that quantiles, in double
// precision, cannot place them.
Findings pressed_into_tails(const Target& target, const WeightedPoints& sample);

// The errors are those of independent draws.
Result summarize_weighted_draws(RunContext& context, Draws weighted, Findings findings);
Result summarize_weighted_points(RunContext& context, const WeightedPoints& sample);

// Returns the new places, which are not initialised.
inline double* extend(Buffer<double>& buffer, i64 count) {
  buffer.resize(buffer.size() + count);
  return buffer.data() + buffer.size() - count;
}

inline void append(Buffer<double>& buffer, std::span<const double> values) {
  upload(buffer.device(), values, extend(buffer, std::ssize(values)));
}

inline constexpr double negligible_weight = 1e-20;

}  // namespace tercet
