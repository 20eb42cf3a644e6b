// Convergence diagnostics of Markov chains (Vehtari et al. 2021).
#pragma once

#include <span>

#include "host/diagnostics/marginal.hpp"

namespace tercet {

// `draws` holds `chains` chains of one length, one after another. Each run of `chains_per_group`
// chains is coupled (the walkers of an ensemble), and counts as one pooled chain in R-hat.
Marginal summarize_chains(std::span<const double> draws, int chains, int chains_per_group = 1);

}  // namespace tercet
