// A run on one posterior: the sampler, and then the checks of its answer.
#pragma once

#include "host/samplers/context.hpp"

namespace tercet {

// The draws end on the host.
Result sample(RunContext& context);

}  // namespace tercet
