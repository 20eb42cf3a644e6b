// The built-in models on a GPU.
#pragma once

#include "cuda/gpu_backend.hpp"
#include "problems/registry.hpp"

namespace tercet {

bool has_fused_models(const Gpu& gpu);

// `operations` are those of one gradient. With `may_fuse`, a card runs the model in one kernel with
// each job, unless its rows are many or that launch would be too long.
std::unique_ptr<Backend> make_gpu_backend(std::shared_ptr<Gpu> gpu, const PreparedModel& prepared,
                                          std::span<const Prior> priors, double operations,
                                          bool may_fuse);

}  // namespace tercet
