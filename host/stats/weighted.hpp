// Diagnostics of weighted draws. Weights are non-negative and need not sum to one.
//
// With a device the arrays lie in its memory, and otherwise in the host's.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "host/stats/marginal.hpp"
#include "host/stats/point_cloud.hpp"

namespace tercet {

struct WeightTotals {
  double sum;
  double largest;           // Of all groups.
  double relative_squares;  // The sum of (weight / largest)^2.

  // (sum w)^2 / sum w^2.
  double kish_ess() const;
};

// Returns the totals of each group of the points.
std::vector<WeightTotals> weigh(const PointCloud& points, std::span<const RowList> groups);
WeightTotals weigh(Device& device, std::span<const double> weights);

inline double kish_ess(std::span<const double> weights) {
  return weigh(host_device(), weights).kish_ess();
}

// Writes weights that sum to 1, or zeros if no log weight is finite. Returns the log of the sum
// that they had.
double normalize(Device& device, std::span<const double> log_weights, double* weights);

// Standard errors are those of self-normalised importance sampling with independent draws. Empty
// weights are equal.
Marginal summarize_weighted(Device& device, std::span<const double> draws,
                            std::span<const double> weights);

inline Marginal summarize_weighted(std::span<const double> draws, std::span<const double> weights) {
  return summarize_weighted(host_device(), draws, weights);
}

// Shape of the generalised Pareto distribution fitted to the largest weights.
double pareto_k(Device& device, std::span<const double> weights);

inline double pareto_k(std::span<const double> weights) { return pareto_k(host_device(), weights); }

// Systematic resampling: `count` ascending indices. `offset` is uniform on (0, 1).
std::vector<std::size_t> resample(std::span<const double> weights, std::size_t count,
                                  double offset);

// Picks at most `most` indices, spread evenly through `size` draws by weight. Empty weights are
// equal.
std::vector<std::size_t> spread_indices(std::size_t size, std::span<const double> weights,
                                        std::size_t most);

}  // namespace tercet
