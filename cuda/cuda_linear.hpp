// Linear models on the first visible GPU, which must exist.
#pragma once

#include "host/linear/accelerator.hpp"

namespace tercet::linear {

// Throws InputError if cuBLAS cannot be loaded when it is first needed.
std::unique_ptr<Accelerator> cuda_accelerator();

}  // namespace tercet::linear
