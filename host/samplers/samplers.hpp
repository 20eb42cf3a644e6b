// The samplers. Each returns draws, which may lie on the run's device, their summary and its
// findings.
#pragma once

#include "host/samplers/context.hpp"
#include "host/inference/survey.hpp"

namespace tercet {

// NUTS, HMC, or with Sampler::automatic whichever warm-up shows to be the better.
Result run_hamiltonian(RunContext& context, Sampler sampler);
// The survey, if not null, lends its mixture for jumps between modes.
Result run_ensemble(RunContext& context, const Survey* survey);
Result run_nested(RunContext& context);
// Throws GridRefusal.
Result run_grid(RunContext& context);

// Whether `auto` tries a grid or nested sampling, rather than chains.
bool can_map_posterior(const Target& target);

// Runs the sampler that the settings name, or chooses one. Leaves any survey that it made.
Result run_chosen(RunContext& context, std::optional<Survey>& survey);

// The same, and then checks its answer and brings the draws to the host.
Result sample(RunContext& context);

}  // namespace tercet
