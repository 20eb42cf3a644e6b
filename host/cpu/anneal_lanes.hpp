#pragma once

#include "host/base/backend.hpp"
#include "host/cpu/batch_function.hpp"

namespace tercet {

// Runs particles `first` to `end`, `slots` at a time, and applies the reference's maps in SIMD
// lanes. Returns the number of evaluations. Throws ModelFault.
u64 drive_particles(const AnnealShape& job, Space space, int first, int end, int slots,
                    const BatchFunction& function, const Backend& backend);

}  // namespace tercet
