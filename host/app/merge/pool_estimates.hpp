// The estimates of several runs, as those of one, and whether they agree.
#pragma once

#include <optional>

#include "host/app/merge/constituent.hpp"

namespace tercet {

// The log of the mean of Z, not the mean of ln Z, which is biased. Weights are inverse variances.
std::optional<Estimate> pool_evidence(std::span<const Constituent> parts);

// For independent draws: the moments are the runs' own, which are better than their resampled
// draws'. Quantiles are left to the caller.
Marginal pool_moments(std::span<const Constituent> parts, std::size_t parameter);

// Modes of different runs are one if their centres are within an sd.
std::vector<Mode> pool_modes(std::span<const Constituent> parts);

struct Disagreement {
  std::size_t one;  // Indices of the estimates.
  std::size_t other;
  double errors;  // Between them.
};

// Two estimates that are too far apart for chance: four errors, and more if this is one of many
// `tests`.
std::optional<Disagreement> find_disagreement(std::span<const Estimate> estimates, double tests);

}  // namespace tercet
