// Checks an answer by a method with other faults: importance draws by Markov chains, and chains by
// importance draws. Both see every mode that the search has found.
#pragma once

#include "host/samplers/context.hpp"

namespace tercet {

// Where the two disagree, or the result has failed its own rules, annealing goes on until it agrees
// with its chains. With `may_replace`, its answer then takes the place of one that it contradicts.
// Otherwise the result gets a finding. Returns whether a second method could judge the result.
// Periodic draws must still be unrolled.
bool cross_check(RunContext& context, bool may_replace, Result& result);

}  // namespace tercet
