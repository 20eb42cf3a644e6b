// A GPU is compared with the CPU before it is trusted. Each of these throws DeviceError if the two
// differ.
#pragma once

#include <memory>

#include "cuda/gpu.hpp"
#include "host/base/backend.hpp"
#include "host/base/target.hpp"

namespace tercet {

// Takes a few steps of every sampler, and runs every sort and reduction. These kernels know no
// model, so the check uses a built-in one, on which rounding cannot grow into a false alarm.
void require_true_kernels(const std::shared_ptr<Gpu>& gpu);

// The same steps, in the kernels that a card has for the built-in models.
void require_true_fused_kernels(const std::shared_ptr<Gpu>& gpu);

}  // namespace tercet
