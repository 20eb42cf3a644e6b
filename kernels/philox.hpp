#pragma once

#include "kernels/portable.hpp"

#ifdef __CUDACC__
#include <vector_types.h>
// Its own header, unlike curand_kernel.h, brings in no tables and nothing that NVRTC lacks.
#include <curand_philox4x32_x.h>
#else
#include <Random123/philox.h>
#endif

namespace tercet {

struct PhiloxBlock {
  u64 low;
  u64 high;
};

// Philox4x32-10: cuRAND's on the device, Random123's on the host. They give the same bits.
TERCET_HD PhiloxBlock philox(u32 c0, u32 c1, u32 c2, u32 c3, u64 key) {
  const auto key0 = static_cast<u32>(key);
  const auto key1 = static_cast<u32>(key >> 32);
#if defined(__CUDA_ARCH__)
  const uint4 words = curand_Philox4x32_10(uint4{c0, c1, c2, c3}, uint2{key0, key1});
  return {words.x | u64{words.y} << 32, words.z | u64{words.w} << 32};
#elif defined(__CUDACC__)
  // nvcc's host pass, which cannot hold both headers and draws no random numbers.
  __builtin_trap();
#else
  const auto words = r123::Philox4x32()({{c0, c1, c2, c3}}, {{key0, key1}});
  return {words[0] | u64{words[1]} << 32, words[2] | u64{words[3]} << 32};
#endif
}

}  // namespace tercet
