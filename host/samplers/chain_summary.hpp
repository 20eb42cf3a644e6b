// What the draws of Markov chains say. They may lie on the run's device.
#pragma once

#include "host/samplers/context.hpp"

namespace tercet {

// The marginals of the draws' own columns, for independent chains.
std::vector<Marginal> summarize_columns(RunContext& context, const Draws& draws);

// The marginals in the order of Target::judged_names. Unrolls periodic parameters first.
std::vector<Marginal> summarize_draws(RunContext& context, Draws& draws, int chains_per_group);

// Fills the result's modes, given its draws and their marginals. Returns how often chains crossed
// between modes.
std::size_t find_chain_modes(RunContext& context, Result& result);

// Whether any draws lie apart from the rest, however few.
bool shows_modes(RunContext& context, const Draws& draws);

}  // namespace tercet
