// Summaries treat a periodic parameter as an ordinary one, on a circle cut where draws are rare.
#pragma once

#include "host/base/target.hpp"
#include "host/stats/draws.hpp"

namespace tercet {

// Shifts draws by whole periods, so that the cut lies away from them.
void unroll_periodic(const Target& target, Draws& draws);

// Shifts periodic draws back into their prior's range.
void wrap_periodic(const Target& target, Draws& draws);

}  // namespace tercet
