#include <gtest/gtest.h>

#include "kernels/philox.hpp"
#include "tests/cuda/curand_philox.hpp"

namespace tercet {
namespace {

TEST(Philox, TheHostGivesCurandsBits) {
  // Each output is the next counter, so the inputs range over all bit patterns.
  std::array<u32, 4> counter = {};
  u64 key = 0;
  for (int i = 0; i < 10'000; ++i) {
    const PhiloxBlock host = philox(counter[0], counter[1], counter[2], counter[3], key);
    counter = curand_philox(counter, {static_cast<u32>(key), static_cast<u32>(key >> 32)});
    ASSERT_EQ(host.low, counter[0] | u64{counter[1]} << 32);
    ASSERT_EQ(host.high, counter[2] | u64{counter[3]} << 32);
    key += host.low ^ host.high;
  }
}

}  // namespace
}  // namespace tercet
