// Takes the place of cuda/card/ in a build without CUDA.
#include "cuda/gpu.hpp"
#include "cuda/nvrtc.hpp"

namespace tercet {

CudaInventory find_cards() { return {false, {}, "this build has no CUDA support"}; }

bool is_busy(const Card& /*card*/) { return false; }

std::shared_ptr<Gpu> open_card() { throw DeviceError(find_cards().why_none); }

GpuCode compile_for_gpu(const std::string& /*source*/, const std::vector<std::string>& /*options*/,
                        int /*architecture*/) {
  throw DeviceError(find_cards().why_none);
}

std::string nvrtc_version() { throw DeviceError(find_cards().why_none); }

}  // namespace tercet
