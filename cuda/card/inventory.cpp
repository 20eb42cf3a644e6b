#include <algorithm>

#include "cuda/card.hpp"
#include "cuda/card/driver.hpp"
#include "host/base/device.hpp"

namespace tercet {
namespace {

Card describe_card(int index) {
  cudaDeviceProp properties;
  card::check(cudaGetDeviceProperties(&properties, index), "listing devices");
  const auto attribute = [&](cudaDeviceAttr which) {
    int value = 0;
    card::check(cudaDeviceGetAttribute(&value, which, index), "listing devices");
    return value;
  };
  // Each float32 lane does a multiply-add in a cycle.
  const int lanes = 10 * properties.major + properties.minor <= 80 ? 64 : 128;
  const double flops = 2e3 * attribute(cudaDevAttrClockRate) * lanes *
                       properties.multiProcessorCount /
                       std::max(1, attribute(cudaDevAttrSingleToDoublePrecisionPerfRatio));
  return {properties.name,
          properties.major,
          properties.minor,
          properties.multiProcessorCount,
          properties.maxThreadsPerMultiProcessor,
          properties.totalGlobalMem,
          flops,
          attribute(cudaDevAttrKernelExecTimeout) != 0,
          index};
}

}  // namespace

void card::check(cudaError_t status, const char* action) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // Or a later call would report it again.
  switch (status) {
    case cudaErrorInsufficientDriver:
      throw DeviceError("the NVIDIA driver is older than this build's CUDA");
    case cudaErrorDevicesUnavailable:
      throw DeviceError("the GPU is busy: another process has it to itself");
    case cudaErrorMemoryAllocation:
      throw DeviceError("the GPU is full");
    case cudaErrorNoKernelImageForDevice:
      throw DeviceError("this build has no code for the GPU, which is too old or too new for it");
    case cudaErrorUnsupportedPtxVersion:
      throw DeviceError("the NVIDIA driver is too old to compile this build's code for the GPU");
    default:
      throw DeviceError(std::string("CUDA failed while ") + action + ": " +
                        cudaGetErrorString(status));
  }
}

CudaInventory find_cards() {
  static const CudaInventory found = [] {
    CudaInventory inventory = {true, {}, "no GPU was found"};
    try {
      int count = 0;
      const cudaError_t status = cudaGetDeviceCount(&count);
      int driver_version = 0;
      cudaDriverGetVersion(&driver_version);
      inventory.has_driver = driver_version > 0 && status != cudaErrorNoDevice;
      if (driver_version == 0) throw DeviceError("the NVIDIA driver is missing");
      if (status != cudaErrorNoDevice) card::check(status, "looking for a GPU");
      for (int index = 0; index < count; ++index) inventory.cards.push_back(describe_card(index));
    } catch (const DeviceError& error) {
      inventory.why_none = error.what();
    }
    return inventory;
  }();
  return found;
}

}  // namespace tercet
