// Runs jobs on a GPU, real or simulated, as graphs of separate kernels for the sampler and the
// model.
#pragma once

#include <span>
#include <vector>

#include "cuda/gpu_model.hpp"

namespace tercet {

// The parameters of a model, as the priors' transforms need them.
struct ModelParameters {
  std::span<const Prior> priors;  // Fixed ones included.
  int first_coefficient = 0;      // Of the run that the collapsed space integrates out.
  int coefficients = 0;
};

std::unique_ptr<Backend> make_gpu_backend(std::shared_ptr<Gpu> gpu, std::unique_ptr<GpuModel> model,
                                          const ModelParameters& parameters);

}  // namespace tercet
