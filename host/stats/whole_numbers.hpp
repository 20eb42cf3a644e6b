// The summary of a quantity whose draws are whole numbers.
#pragma once

#include <span>

#include "host/stats/marginal.hpp"

namespace tercet {

bool are_whole(std::span<const double> draws);

// Each quantile becomes the least draw at or below which that share of the weight lies. Empty
// weights are equal.
void set_whole_quantiles(std::span<const double> draws, std::span<const double> weights,
                         Marginal& marginal);

}  // namespace tercet
