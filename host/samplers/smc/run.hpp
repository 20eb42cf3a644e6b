#pragma once

#include "host/samplers/context.hpp"

namespace tercet {

// Starts from RunContext::mode_search.
Result run_smc(RunContext& context);

}  // namespace tercet
