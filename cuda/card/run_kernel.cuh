// Runs any kernel of kernels/ on a card. It also passes NVRTC.
#pragma once

#include "cuda/thread_layout.hpp"
#include "kernels/team.hpp"

namespace tercet::card {

// Neighbouring threads of one warp.
struct WarpTeam {
  int width;

  __device__ int rank() const { return static_cast<int>(threadIdx.x) & (width - 1); }
  __device__ int size() const { return width; }
  __device__ void barrier() const { __syncwarp(mask()); }

  // A butterfly joins the same pairs in every thread, so all get the same bits.
  template <class Fold>
  __device__ double fold(double part) const {
    barrier();
    for (int distance = width / 2; distance > 0; distance /= 2) {
      const double other = __shfl_xor_sync(mask(), part, distance);
      part = (rank() & distance) == 0 ? Fold::join(part, other) : Fold::join(other, part);
    }
    return part;
  }

  __device__ double sum(double part) const { return fold<Add>(part); }

 private:
  __device__ unsigned mask() const {
    return (0xffffffffU >> (warp_size - width)) << (threadIdx.x % warp_size & ~(width - 1));
  }
};

template <class Kernel>
__device__ __forceinline__ void run_thread(const Kernel& kernel, const ThreadLayout& layout) {
  const i64 thread = i64{blockIdx.x} * blockDim.x + threadIdx.x;
  const i64 index = thread >> (__ffs(layout.team_size) - 1);
  if (index >= layout.count || (layout.gate != nullptr && *layout.gate == 0)) return;
  call_kernel(kernel, index, WarpTeam{layout.team_size});
}

template <class Kernel>
__global__ void __launch_bounds__(largest_plain_block, 1)
    run_kernel(const __grid_constant__ Kernel kernel, const ThreadLayout layout) {
  run_thread(kernel, layout);
}

}  // namespace tercet::card
