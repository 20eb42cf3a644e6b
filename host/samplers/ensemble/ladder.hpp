// The powers of the likelihood on the rungs of a tempered ensemble: from 1 down to 0, the prior.
#pragma once

#include <span>
#include <vector>

namespace tercet {

// Geometric, down to where the spread of the log likelihood under the prior no longer matters.
std::vector<double> first_ladder(int dim, double log_like_spread);

// Moves the rungs so that all swaps are refused equally often, with as many rungs as make that
// about 40% (Syed et al. 2022). `refusals` are the rates between each rung and the next.
std::vector<double> respace_ladder(std::span<const double> betas, std::span<const double> refusals);

}  // namespace tercet
