// The maths that kernels take from outside, for the host compiler, nvcc and NVRTC alike.
//
// Kernels are templates on a number type: double, or a SIMD batch whose overloads of the maths
// functions and of select() are found by argument-dependent lookup.
#pragma once

#ifdef __CUDACC__
#define TERCET_HD __host__ __device__ __forceinline__
#define TERCET_OUT_OF_LINE __host__ __device__ __noinline__
#define TERCET_FLATTEN
#else
#define TERCET_HD inline
#define TERCET_OUT_OF_LINE __attribute__((noinline))
#define TERCET_FLATTEN __attribute__((flatten))
#endif

// A GPU keeps an array in registers only if every index into it is a constant.
#ifdef __CUDA_ARCH__
#define TERCET_UNROLL _Pragma("unroll")
#else
#define TERCET_UNROLL
#endif

// For a loop over a model's vectors, whose length is a constant in a kernel that is compiled for
// one model's sizes. In a model's other kernels, unrolling costs more time to compile than it
// saves.
#if defined(__CUDACC_RTC__) && defined(TERCET_FIXED_SIZES)
#define TERCET_UNROLL_SIZED _Pragma("unroll")
#elif defined(__CUDACC_RTC__)
#define TERCET_UNROLL_SIZED _Pragma("unroll 1")
#else
#define TERCET_UNROLL_SIZED
#endif

#ifndef __CUDACC_RTC__
#include <math.h>
#endif

namespace tercet {

using u32 = unsigned int;
using u64 = unsigned long long;
using i64 = long long;

#ifdef __CUDACC_RTC__
#define TERCET_INFINITY __builtin_bit_cast(double, 0x7ff0000000000000ULL)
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

template <class T>
inline constexpr int lanes_of = sizeof(T) / sizeof(double);

template <class T>
TERCET_HD T load_lanes(const double* from) {
  if constexpr (lanes_of<T> == 1) {
    return *from;
  } else {
    return T::load_unaligned(from);
  }
}

template <class T>
TERCET_HD void store_lanes(const T& value, double* to) {
  if constexpr (lanes_of<T> == 1) {
    *to = value;
  } else {
    value.store_unaligned(to);
  }
}

// Applies a scalar function to each lane.
template <class T, class Function>
TERCET_HD T each_lane(T x, const Function& function) {
  if constexpr (sizeof(T) == sizeof(double)) {
    return function(x);
  } else {
    double lanes[T::size];
    x.store_unaligned(lanes);
    for (double& lane : lanes) lane = function(lane);
    return T::load_unaligned(lanes);
  }
}

TERCET_HD bool all_lanes(bool condition) { return condition; }

template <class Bits>
TERCET_HD bool all_lanes(const Bits& bits) {
  return all(bits);
}

}  // namespace tercet
