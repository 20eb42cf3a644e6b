#pragma once

#include <memory>

#include "cuda/gpu_model.hpp"
#include "host/models/header/gpu_program.hpp"

namespace tercet {

// It compiles each kernel when that is first needed. Throws DeviceError if the model is too large
// for one thread of a GPU.
std::unique_ptr<GpuModel> make_header_gpu_model(Gpu& gpu, GpuProgram program);

}  // namespace tercet
