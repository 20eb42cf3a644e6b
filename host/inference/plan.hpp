// Which methods a run tries, and in what order.
#pragma once

#include "host/samplers/registry.hpp"

namespace tercet {

// The sampler that the run will probably end with. Throws InputError.
const SamplerSpec& expected_sampler(const Target& target, const Settings& settings);

// The ESS that it will aim for.
double expected_ess(const Target& target, const Settings& settings);

// Runs the sampler that the settings imply or, for `auto`, the plan.
Result run_plan(RunContext& context);

}  // namespace tercet
