#include <cub/device/device_radix_sort.cuh>

#include "cuda/card/driver.hpp"
#include "cuda/kernels/lists.hpp"

namespace tercet::card {
namespace {

__global__ void count_up(u32* indices, i64 count) {
  const i64 index = i64{blockIdx.x} * blockDim.x + threadIdx.x;
  if (index < count) indices[index] = static_cast<u32>(index);
}

}  // namespace

const KernelTable& card_kernels() {
  static const KernelTable table = [] {
    KernelTable all = all_kernels();
    add_fused_models(all);
    return all;
  }();
  return table;
}

void sort(const double* values, i64 count, double* sorted, u32* origins, const WorkSpace& work,
          cudaStream_t stream) {
  const auto sort_pairs = [&](void* memory, std::size_t& bytes, const u32* indices) {
    check(cub::DeviceRadixSort::SortPairs(memory, bytes, values, sorted, indices, origins,
                                          static_cast<u32>(count), 0, 64, stream),
          "sorting");
  };
  std::size_t bytes = 0;
  sort_pairs(nullptr, bytes, nullptr);
  const std::size_t index_bytes = (count * sizeof(u32) + 255) / 256 * 256;
  auto* indices = static_cast<u32*>(work(index_bytes + bytes));
  constexpr int block = 256;
  count_up<<<static_cast<unsigned>((count + block - 1) / block), block, 0, stream>>>(indices,
                                                                                     count);
  check(cudaGetLastError(), "sorting");
  sort_pairs(indices + index_bytes / sizeof(u32), bytes, indices);
}

}  // namespace tercet::card
