#include <gtest/gtest.h>
#include <vector_types.h>

#include "kernels/philox.hpp"

#define QUALIFIERS static inline
#include <curand_philox4x32_x.h>

namespace tercet {
namespace {

TEST(Philox, TheHostGivesCurandsBits) {
  // Each output is the next counter, so the inputs range over all bit patterns.
  uint4 counter = {};
  u64 key = 0;
  for (int i = 0; i < 10'000; ++i) {
    const PhiloxBlock host = philox(counter.x, counter.y, counter.z, counter.w, key);
    counter = curand_Philox4x32_10(counter, {static_cast<u32>(key), static_cast<u32>(key >> 32)});
    ASSERT_EQ(host.low, counter.x | u64{counter.y} << 32);
    ASSERT_EQ(host.high, counter.z | u64{counter.w} << 32);
    key += host.low ^ host.high;
  }
}

}  // namespace
}  // namespace tercet
