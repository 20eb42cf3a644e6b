#pragma once

#include "host/samplers/context.hpp"

namespace tercet {

// Throws GridRefusal.
Result run_grid(RunContext& context);

}  // namespace tercet
