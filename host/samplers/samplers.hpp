// The samplers. Each returns draws, their summary and its findings.
#pragma once

#include "host/samplers/context.hpp"

namespace tercet {

Result run_nuts(RunContext& context);
Result run_ensemble(RunContext& context);
Result run_nested(RunContext& context);
// Throws GridRefusal.
Result run_grid(RunContext& context);

// Runs the sampler that the settings name, or chooses one.
Result sample(RunContext& context);

}  // namespace tercet
