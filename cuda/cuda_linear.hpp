// Linear models on the first visible GPU, which must exist.
#pragma once

#include "host/backend.hpp"
#include "host/linear/accelerator.hpp"
#include "problems/linear/model.hpp"

namespace tercet::linear {

// Throws InputError if cuBLAS cannot be loaded when it is first needed.
std::unique_ptr<Accelerator> cuda_accelerator();

// For the general samplers.
std::unique_ptr<Backend> cuda_backend(const KernelLayout& layout, std::span<const double> table,
                                      std::span<const Prior> priors);

// That backend's.
std::pmr::memory_resource* cuda_memory();

}  // namespace tercet::linear
