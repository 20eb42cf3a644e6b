#include "cuda/backend.cuh"
#include "cuda/cuda_linear.hpp"

namespace tercet::linear {

std::unique_ptr<Backend> cuda_backend(const KernelLayout& layout, std::span<const double> table,
                                      std::span<const Prior> priors) {
  using Model = Kernel<most_gpu_parameters>;
  return std::make_unique<CudaBackend<Model, BuiltInKernels<Model>>>(Model{layout}, table, priors,
                                                                     BuiltInKernels<Model>{});
}

std::pmr::memory_resource* cuda_memory() { return managed_memory(); }

}  // namespace tercet::linear
