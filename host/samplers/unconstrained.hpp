// Between parameter values and the unconstrained space, on the host.
#pragma once

#include "host/samplers/context.hpp"
#include "host/stats/particles.hpp"

namespace tercet {

// Some of the draws, which may lie on any device. A row's log ratio is its log weight, if the draws
// have weights, and its label is 0. A value on a bound moves just inside it.
Particles particles_of(const Target& target, const Draws& draws, std::span<const u32> rows);

// The parameter values of the rows, as one chain with its log likelihoods.
Draws draws_of(RunContext& context, const Particles& particles);

}  // namespace tercet
