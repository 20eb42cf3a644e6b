#pragma once

#include "host/base/backend.hpp"
#include "host/cpu/batch_function.hpp"

namespace tercet {

// Runs chains `first` to `end`, `slots` at a time, with one in each SIMD lane. Returns the number
// of evaluations. Throws ModelFault.
u64 drive_hmc(const HmcJob& job, int first, int end, int slots, const BatchFunction& function,
              const Backend& backend);

}  // namespace tercet
