// Extends Markov chains until they pass, cannot pass, or reach a limit.
#pragma once

#include <optional>

#include "host/samplers/chain_source.hpp"

namespace tercet {

// `name` is that of its stage in checkpoints.
// With a fixed length, just that many draws. Leaves the sampler's own findings to the caller.
Result run_chains(RunContext& context, std::string name, ChainSource& source,
                  std::optional<int> fixed_length);

// Throws InputError if so many chains would not fit in the limit on stored values.
void require_storable(const RunContext& context, i64 chains, std::optional<int> fixed_length);

// A power of two, so that each chain gives about `ess_per_chain` of the target.
int chains_for_target(const RunContext& context, double ess_per_chain, int fewest);

}  // namespace tercet
