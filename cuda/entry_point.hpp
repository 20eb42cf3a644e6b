// TERCET_ENTRY_POINT(Kernel) makes the function that Gpu::load finds in code compiled at run time.
#pragma once

#ifdef __CUDACC__
#include "cuda/card/run_kernel.cuh"

#define TERCET_ENTRY_POINT(Kernel)                                                              \
  extern "C" __global__ void __launch_bounds__(tercet::largest_plain_block, 1)                  \
      tercet_kernel(const __grid_constant__ Kernel kernel, const tercet::ThreadLayout layout) { \
    tercet::card::run_thread(kernel, layout);                                                   \
  }
#else
#include "cuda/simulated/run_kernel.hpp"

#define TERCET_ENTRY_POINT(Kernel)                                                  \
  extern "C" __attribute__((visibility("default"))) void tercet_kernel(             \
      const void* kernel, tercet::i64 index, const tercet::simulated::Team& team) { \
    tercet::simulated::run_kernel<Kernel>(kernel, index, team);                     \
  }
#endif
