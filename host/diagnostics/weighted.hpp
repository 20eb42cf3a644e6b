// Diagnostics of weighted draws. Weights are non-negative and need not sum to one.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "host/diagnostics/marginal.hpp"

namespace tercet {

// (sum w)^2 / sum w^2.
double kish_ess(std::span<const double> weights);

// Standard errors are those of self-normalised importance sampling with independent draws.
Marginal summarize_weighted(std::span<const double> draws, std::span<const double> weights);

// Shape of the generalised Pareto distribution fitted to the largest weights.
double pareto_k(std::span<const double> weights);

// Systematic resampling: `count` ascending indices. `offset` is uniform on (0, 1).
std::vector<std::size_t> resample(std::span<const double> weights, std::size_t count,
                                  double offset);

// At most `most` indices, spread evenly through `size` draws by weight. Empty weights are equal.
std::vector<std::size_t> spread_indices(std::size_t size, std::span<const double> weights,
                                        std::size_t most);

}  // namespace tercet
