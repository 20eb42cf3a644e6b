#pragma once

#include "host/samplers/context.hpp"

namespace tercet {

// The grid for one of many data sets. The mesh gives ln Z and a ceiling, and all else comes from
// exact draws under that ceiling. So it may be coarse, and priors may cut the amplitudes. Throws
// GridRefusal.
Result run_brief_grid(RunContext& context);

}  // namespace tercet
