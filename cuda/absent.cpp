// Takes the place of the CUDA backend in a build without it.
#include "cuda/cuda_backend.hpp"
#include "cuda/cuda_linear.hpp"
#include "problems/input_error.hpp"

namespace tercet {

CudaInventory find_cuda_devices() { return {false, {}, "this build has no CUDA support"}; }

std::unique_ptr<Backend> make_cuda_backend(const AnyModel& /*model*/,
                                           std::span<const double> /*table*/,
                                           std::span<const Prior> /*priors*/) {
  throw std::logic_error(find_cuda_devices().why_none);
}

std::unique_ptr<Backend> make_cuda_backend(const model::Layout& /*layout*/,
                                           std::span<const double> /*table*/,
                                           std::span<const Prior> /*priors*/, bool /*warps*/,
                                           const GpuCodeSource& /*code*/) {
  throw std::logic_error(find_cuda_devices().why_none);
}

GpuCode compile_for_gpu(const std::string& /*source*/, const std::vector<std::string>& /*options*/,
                        int /*architecture*/) {
  throw InputError(find_cuda_devices().why_none + ". Use --device cpu.");
}

std::string nvrtc_version() { return {}; }

std::unique_ptr<linear::Accelerator> linear::cuda_accelerator() {
  throw std::logic_error(find_cuda_devices().why_none);
}

std::unique_ptr<Backend> linear::cuda_backend(const KernelLayout& /*layout*/,
                                              std::span<const double> /*table*/,
                                              std::span<const Prior> /*priors*/) {
  throw std::logic_error(find_cuda_devices().why_none);
}

std::pmr::memory_resource* linear::cuda_memory() {
  throw std::logic_error(find_cuda_devices().why_none);
}

}  // namespace tercet
