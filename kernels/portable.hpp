// All that kernels take from outside, for the host compiler, nvcc and NVRTC alike.
//
// Kernels are templates on a number type: double, or a SIMD batch whose overloads of the maths
// functions and of select() are found by argument-dependent lookup.
#pragma once

#ifdef __CUDACC__
#include <vector_types.h>
// Its own header, unlike curand_kernel.h, brings in no tables and nothing that NVRTC lacks.
#include <curand_philox4x32_x.h>
#define TERCET_HD __host__ __device__ __forceinline__
#else
#include <Random123/philox.h>
#define TERCET_HD inline
#endif

#ifndef __CUDACC_RTC__
#include <math.h>
#endif

namespace tercet {

using u32 = unsigned int;
using u64 = unsigned long long;
using i64 = long long;

#ifdef __CUDACC_RTC__
#define TERCET_INFINITY __longlong_as_double(0x7ff0000000000000LL)
#else
#define TERCET_INFINITY __builtin_huge_val()
#endif

TERCET_HD double infinity() { return TERCET_INFINITY; }

inline constexpr double two_pi = 6.283185307179586476925;
inline constexpr double half_log_two_pi = 0.918938533204672741780;

TERCET_HD double select(bool condition, double if_true, double if_false) {
  return condition ? if_true : if_false;
}

template <class T>
TERCET_HD T smaller(const T& a, const T& b) {
  return select(b < a, b, a);
}

template <class T>
TERCET_HD T larger(const T& a, const T& b) {
  return select(b > a, b, a);
}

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
