#pragma once

#include "host/models/linear/accelerator.hpp"
#include "host/models/linear/regression.hpp"

namespace tercet {
class Gpu;
}

namespace tercet::linear {

// With fewer effective draws in each chain, R-hat would decide the length of the run.
inline constexpr double gpu_ess_per_chain = 200;

// The threads that sweep one chain of so many coefficients.
int team_size_of(int coefficients);

// It is compared with the CPU before it is trusted, and throws DeviceError if they differ. The GPU
// and the model must outlive it.
std::unique_ptr<Accelerator> gpu_accelerator(Gpu& gpu, const Regression& model);

}  // namespace tercet::linear
