#pragma once

#include "kernels/portable.hpp"

namespace tercet {

struct PhiloxBlock {
  u64 low;
  u64 high;
};

// Philox4x32-10 (Salmon, Moraes, Dror and Shaw 2011), with the bits of Random123 and cuRAND. It is
// written out so that a model's kernels need none of their headers at run time.
TERCET_HD PhiloxBlock philox(u32 c0, u32 c1, u32 c2, u32 c3, u64 key) {
  const auto key0 = static_cast<u32>(key);
  const auto key1 = static_cast<u32>(key >> 32);
#ifndef __CUDACC__
#pragma GCC unroll 10
#endif
  TERCET_UNROLL
  for (u32 round = 0; round < 10; ++round) {
    const u64 first = u64{0xD2511F53} * c0;
    const u64 second = u64{0xCD9E8D57} * c2;
    c0 = static_cast<u32>(second >> 32) ^ c1 ^ (key0 + round * 0x9E3779B9);
    c1 = static_cast<u32>(second);
    c2 = static_cast<u32>(first >> 32) ^ c3 ^ (key1 + round * 0xBB67AE85);
    c3 = static_cast<u32>(first);
  }
  return {c0 | u64{c1} << 32, c2 | u64{c3} << 32};
}

}  // namespace tercet
