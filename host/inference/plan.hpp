// Which method a run begins with.
#pragma once

#include "host/samplers/registry.hpp"

namespace tercet {

// Fitting a reference costs the cube of the dimension.
inline constexpr int most_checked_parameters = 2000;

// Whether the user has left the choice of sampler to the plan.
bool is_automatic(const Target& target, const Settings& settings);

// The sampler that the run will probably end with. Throws InputError.
const SamplerSpec& expected_sampler(const Target& target, const Settings& settings);

// The ESS that it will aim for.
double expected_ess(const Target& target, const Settings& settings);

// Runs the sampler that the settings imply or, for `auto`, the plan.
Result run_plan(RunContext& context);

}  // namespace tercet
