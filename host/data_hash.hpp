// Tells whether two runs observed the same values, in any order.
#pragma once

#include <fmt/core.h>

#include <bit>
#include <span>
#include <string>

#include "kernels/random.hpp"

namespace tercet {

// Philox serves as the hash of one value.
inline std::string hash_values(std::span<const double> values) {
  u64 sum = 0;
  for (const double value : values) sum += philox(0, 0, 0, 0, std::bit_cast<u64>(value + 0.0)).low;
  return fmt::format("{:016x}", sum);
}

}  // namespace tercet
