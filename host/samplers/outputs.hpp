// A user's model reports more than its samplers see: parameters that are functions of standardised
// ones, and derived quantities.
#pragma once

#include <vector>

#include "host/samplers/context.hpp"

namespace tercet {

// The outputs of each draw, laid out as the draws are, and on their device.
Draws compute_outputs(RunContext& context, const Draws& draws);

// Returns the columns of Target::shown for these draws, on the host.
Draws as_shown(RunContext& context, Draws latents);

// The data may leave no doubt of a whole-number parameter. An output that is the same in every draw
// has then converged if the latents have, so it takes their worst figures. Theirs come first.
void excuse_constant_outputs(int latents, std::span<Marginal> marginals);

struct OutputSummary {
  Draws draws;
  std::vector<Marginal> marginals;
  std::vector<Mode> modes;  // In the order of the result's.
};

// Leaves the result with the marginals of its latents alone.
OutputSummary summarize_outputs(RunContext& context, Result& result);

// Puts the draws, marginals, modes and best fit in the terms of Target::shown. The draws of both
// must be on the host.
void show_outputs(const Target& target, const OutputSummary& outputs, Result& result);

}  // namespace tercet
