#pragma once

#include "cuda/gpu_model.hpp"
#include "host/models/graph/program.hpp"

namespace tercet::graph {

// The program is from compile_likelihood. Throws DeviceError if it is too long for a GPU.
std::unique_ptr<GpuModel> make_gpu_model(Gpu& gpu, Program program, double operations);

// Whether its kernels would compile in reasonable time.
bool fits_a_gpu(const Program& program);

}  // namespace tercet::graph
