#pragma once

#include "host/samplers/context.hpp"

namespace tercet {

// NUTS, HMC, or with Sampler::automatic whichever warm-up shows to be the better.
Result run_hamiltonian(RunContext& context, Sampler sampler);

}  // namespace tercet
