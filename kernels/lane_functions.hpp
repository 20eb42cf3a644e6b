// The commonest costly functions. In lanes they are faster than those of xsimd, which convert
// between integers and doubles one lane at a time, and which they leave only the extreme values.
#pragma once

#include "kernels/portable.hpp"

namespace tercet {

#ifdef __CUDACC__  // A GPU has no lanes, and its compiler takes no vector types.
template <class T>
TERCET_HD T exp_in_lanes(const T& y);
template <class T>
TERCET_HD T log_in_lanes(const T& x);
#else
// For |y| up to 700. A Taylor series, which is ready sooner than xsimd's exp with its division.
template <class T>
TERCET_HD T exp_in_lanes(const T& y) {
  const T k = rint(y * 1.442695040888963407360);
  const T r = (y - k * 0x1.62e42feep-1) - k * 0x1.a39ef35793c76p-33;  // The two parts of ln 2.
  const T r2 = r * r;
  const T r4 = r2 * r2;
  const T low = (1.0 + r) + r2 * (0.5 + r * (1.0 / 6));
  const T middle = (1.0 / 24 + r * (1.0 / 120)) + r2 * (1.0 / 720 + r * (1.0 / 5040));
  const T high = (1.0 / 40320 + r * (1.0 / 362880)) + r2 * (1.0 / 3628800 + r * (1.0 / 39916800)) +
                 r4 * (1.0 / 479001600);
  // Adding 2^52 leaves k's biased exponent in the low bits, from where it shifts into 2^k.
  using Bits [[gnu::vector_size(sizeof(T))]] = u64;
  const T biased = k + (0x1p52 + 1023);
  const T power =
      __builtin_bit_cast(decltype(biased.data), __builtin_bit_cast(Bits, biased.data) << 52);
  return ((low + r4 * middle) + (r4 * r4) * high) * power;
}

// For x = m 2^e with m near 1, ln m = 2 atanh((m - 1) / (m + 1)).
template <class T>
TERCET_HD T log_in_lanes(const T& x) {
  using Bits [[gnu::vector_size(sizeof(T))]] = u64;
  using Reals = decltype(x.data);
  constexpr u64 root_of_half = 0x3fe6a09e667f3bcd;
  const Bits moved = __builtin_bit_cast(Bits, x.data) + (0x3ff0000000000000 - root_of_half);
  const T m = __builtin_bit_cast(Reals, (moved & 0xfffffffffffff) + root_of_half);
  const T e = T(__builtin_bit_cast(Reals, moved >> 52 | 0x4330000000000000)) - (0x1p52 + 1023);
  const T s = (m - 1.0) / (m + 1.0);
  const T y = s * s;
  const T y2 = y * y;
  const T y4 = y2 * y2;
  const T low = (2.0 / 3 + y * (2.0 / 5)) + y2 * (2.0 / 7 + y * (2.0 / 9));
  const T high = (2.0 / 11 + y * (2.0 / 13)) + y2 * (2.0 / 15 + y * (2.0 / 17)) + y4 * (2.0 / 19);
  return e * 0.693147180559945309417 + s * (2.0 + y * (low + y4 * high));
}
#endif

// e^-|x|, no less than e^-700.
template <class T>
TERCET_HD T exp_of_minus_abs(const T& x) {
  const T y = larger(-fabs(x), T(-700.0));
  if constexpr (sizeof(T) == sizeof(double)) {
    return exp(y);
  } else {
    return exp_in_lanes(y);
  }
}

template <class T>
TERCET_HD T quick_exp(const T& x) {
  if constexpr (lanes_of<T> == 1) {
    return exp(x);
  } else {
    const T value = exp_in_lanes(x);
    const auto is_usual = fabs(x) < T(700.0);
    return all_lanes(is_usual) ? value : select(is_usual, value, exp(x));
  }
}

template <class T>
TERCET_HD T quick_log(const T& x) {
  if constexpr (lanes_of<T> == 1) {
    return log(x);
  } else {
    const T value = log_in_lanes(x);
    const auto is_usual = x > T(0x1p-1022) && x < T(infinity());
    return all_lanes(is_usual) ? value : select(is_usual, value, log(x));
  }
}

// The second term makes up for the rounding of 1 + x.
template <class T>
TERCET_HD T quick_log1p(const T& x) {
  if constexpr (lanes_of<T> == 1) {
    return log1p(x);
  } else {
    const T sum = 1.0 + x;
    return quick_log(sum) + select(fabs(x) < T(0.5), (x - (sum - 1.0)) * (1.0 - x), T(0.0));
  }
}

}  // namespace tercet
