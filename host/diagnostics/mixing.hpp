// R-hat and effective sample size of one series (Vehtari et al. 2021).
#pragma once

#include <cstddef>

#include "host/diagnostics/half_chains.hpp"

namespace tercet::diagnostics {

// The first halves of a group's chains pool into one sequence, and the second halves into another.
// NaN for a constant series; infinite when only the sequences are constant.
double split_rhat(const HalfChains& halves, std::size_t chains_per_group);

// For the mean of the series. A constant series counts in full, since its mean is exact.
double effective_size(const HalfChains& halves);

}  // namespace tercet::diagnostics
