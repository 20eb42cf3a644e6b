#pragma once

#include "host/linear/accelerator.hpp"
#include "host/linear/regression.hpp"

namespace tercet {
class Gpu;
}

namespace tercet::linear {

// It is compared with the CPU before it is trusted, and throws DeviceError if they differ. The GPU
// and the model must outlive it.
std::unique_ptr<Accelerator> gpu_accelerator(Gpu& gpu, const Regression& model);

}  // namespace tercet::linear
