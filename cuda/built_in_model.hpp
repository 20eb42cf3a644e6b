// The built-in models on a GPU.
#pragma once

#include "cuda/gpu_backend.hpp"
#include "problems/problem.hpp"

namespace tercet {

// `operations` are those of one gradient. On a card the model runs fused with each job, unless a
// launch would then be too long, or the environment has TERCET_GPU_KERNELS=separate.
std::unique_ptr<Backend> make_gpu_backend(std::shared_ptr<Gpu> gpu, const PreparedModel& prepared,
                                          std::span<const Prior> priors, double operations);

}  // namespace tercet
