// All samplers, and what follows from their options.
#pragma once

#include "host/samplers/sampler.hpp"

namespace tercet {

std::span<const SamplerSpec> all_samplers();

// For a sampler outside this library. Call it before any run.
void register_sampler(SamplerSpec spec);

// Throws InputError if there is none of this name.
const SamplerSpec& spec_of(Sampler sampler);

// Each once, in the order of the samplers that first take them.
std::vector<SamplerOption> sampler_options();

// The sampler that the settings name or, failing that, the first that takes all their options. It
// is `automatic` if they have none. Throws InputError if they contradict each other.
Sampler implied_sampler(const Settings& settings);

}  // namespace tercet
