// How many draws fit in memory, with the copies that growth, diagnostics and checkpoints make.
#pragma once

#include "host/samplers/context.hpp"

namespace tercet {

double draws_that_fit(const RunContext& context, int traits);

// Throws InputError.
void require_room(const RunContext& context, double draws, int traits);

}  // namespace tercet
