// SIMD within one worker's own work, where compilers do not find it. On a GPU a pack is one number.
#pragma once

#include "kernels/portable.hpp"

namespace tercet {

#if defined(__CUDACC__)
inline constexpr int pack_size = 1;
using Pack = double;
TERCET_HD Pack load_pack(const double* from) { return *from; }
TERCET_HD Pack root_of(Pack pack) { return sqrt(pack); }
TERCET_HD double sum_of_pack(Pack pack) { return pack; }
#else

#if defined(__AVX512F__)
inline constexpr int pack_size = 8;
#elif defined(__AVX__)
inline constexpr int pack_size = 4;
#else
inline constexpr int pack_size = 2;
#endif
using Pack [[gnu::vector_size(pack_size * sizeof(double))]] = double;

// Never a symbol, since the wheel links code for several sizes.
[[gnu::always_inline]] inline Pack load_pack(const double* from) {
  Pack pack;
  __builtin_memcpy(&pack, from, sizeof pack);
  return pack;
}

inline Pack root_of(Pack pack) {
  Pack roots;
  for (int n = 0; n < pack_size; ++n) roots[n] = sqrt(pack[n]);
  return roots;
}

inline double sum_of_pack(Pack pack) {
  double sum = 0;
  for (int n = 0; n < pack_size; ++n) sum += pack[n];
  return sum;
}
#endif

}  // namespace tercet
