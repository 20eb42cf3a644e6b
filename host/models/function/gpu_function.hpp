#pragma once

#include <memory>

#include "host/models/function/user_function.hpp"
#include "host/models/setup.hpp"

namespace tercet {

// The function gets its points in the GPU's memory, and its answers are read there. They are first
// compared with those that it gives for points from the host. Throws DeviceError. The function must
// outlive the backend.
std::unique_ptr<Backend> make_gpu_function_backend(const UserFunction& function, const Setup& setup,
                                                   std::shared_ptr<Gpu> gpu);

}  // namespace tercet
