// Takes the place of the CUDA backend in a build without it.
#include "cuda/cuda_backend.hpp"

namespace tercet {

CudaInventory find_cuda_devices() { return {false, {}, "this build has no CUDA support"}; }

std::unique_ptr<Backend> make_cuda_backend(const AnyModel& /*model*/,
                                           std::span<const double> /*table*/,
                                           std::span<const Prior> /*priors*/) {
  throw std::logic_error(find_cuda_devices().why_none);
}

}  // namespace tercet
