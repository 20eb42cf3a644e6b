// Rank normalisation (Vehtari et al. 2021).
#pragma once

#include <span>

#include "host/diagnostics/sort.hpp"

namespace tercet::diagnostics {

// Writes the normal quantile of (rank - 3/8) / (count + 1/4) at each value's origin. Ranks start at
// one, and ties share their mean rank.
void write_normal_scores(const Sorted& sorted, std::span<double> scores);

}  // namespace tercet::diagnostics
