#include <thrust/device_ptr.h>
#include <thrust/device_vector.h>
#include <thrust/sequence.h>
#include <thrust/sort.h>

#include <atomic>
#include <stdexcept>
#include <string>

#include "cuda/cuda_backend.hpp"
#include "cuda/runtime.cuh"
#include "problems/input_error.hpp"

namespace tercet {
namespace {

class ManagedResource final : public std::pmr::memory_resource {
  // CUDA aligns to 256 bytes, more than any of our types asks.
  void* do_allocate(std::size_t bytes, std::size_t /*alignment*/) override {
    require_room(bytes);
    void* memory = nullptr;
    check(cudaMallocManaged(&memory, bytes), "allocating memory");
    in_use_ += bytes;
    return memory;
  }

  void do_deallocate(void* memory, std::size_t bytes, std::size_t /*alignment*/) override {
    cudaFree(memory);
    in_use_ -= bytes;
  }

  bool do_is_equal(const memory_resource& other) const noexcept override { return this == &other; }

  // Managed memory is granted past the GPU's own, and then pages to the host until that runs out.
  void require_room(std::size_t bytes) const {
    static const std::size_t capacity = [] {
      std::size_t unused = 0;
      std::size_t total = 0;
      check(cudaMemGetInfo(&unused, &total), "reading the size of its memory");
      return total;
    }();
    if (in_use_ + bytes <= capacity) return;
    throw InputError("the run would need " + std::to_string((in_use_ + bytes) >> 20) +
                     " MiB on the GPU, which has " + std::to_string(capacity >> 20) +
                     ". Lower --ess or --chains, or use --device cpu.");
  }

  std::atomic<std::size_t> in_use_ = 0;
};

}  // namespace

void check(cudaError_t status, const char* action) {
  if (status == cudaSuccess) return;
  throw std::runtime_error(std::string("CUDA failed while ") + action + ": " +
                           cudaGetErrorString(status) + ". --device cpu needs no GPU.");
}

std::pmr::memory_resource* managed_memory() {
  static ManagedResource resource;
  return &resource;
}

void sort_indices_on_device(std::span<const double> keys, std::span<int> order) {
  const auto first_key = thrust::device_pointer_cast(keys.data());
  const auto first_index = thrust::device_pointer_cast(order.data());
  thrust::device_vector<double> sorted(first_key, first_key + keys.size());
  thrust::sequence(first_index, first_index + order.size());
  thrust::stable_sort_by_key(sorted.begin(), sorted.end(), first_index);
  check(cudaDeviceSynchronize(), "sorting");
}

CudaInventory find_cuda_devices() {
  CudaInventory inventory = {true, {}, "no GPU was found"};
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status == cudaErrorInsufficientDriver) {
    inventory.why_none = "the NVIDIA driver is missing, or older than this build's CUDA";
  } else if (status != cudaSuccess) {
    inventory.why_none = cudaGetErrorString(status);
  }
  for (int i = 0; status == cudaSuccess && i < count; ++i) {
    cudaDeviceProp device;
    check(cudaGetDeviceProperties(&device, i), "listing devices");
    inventory.devices.push_back({device.name, device.major, device.minor,
                                 device.multiProcessorCount, device.totalGlobalMem});
  }
  return inventory;
}

}  // namespace tercet
