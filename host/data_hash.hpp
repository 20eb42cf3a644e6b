// Hashes that tell whether two runs read the same data. Saved runs hold them, so they must not
// change.
#pragma once

#include <fmt/core.h>

#include <bit>
#include <span>
#include <string>

#include "kernels/random.hpp"

namespace tercet {

// In any order. Philox serves as the hash of one value.
inline std::string hash_values(std::span<const double> values) {
  u64 sum = 0;
  for (const double value : values) sum += philox(0, 0, 0, 0, std::bit_cast<u64>(value + 0.0)).low;
  return fmt::format("{:016x}", sum);
}

// In this order: a multiply and a shift for each value, so that it keeps up with memory.
class SequenceHash {
 public:
  void add(std::span<const double> values) {
    for (const double value : values) add(std::bit_cast<u64>(value + 0.0));
    add(values.size());
  }

  std::string text() const { return fmt::format("{:016x}", state_); }

 private:
  void add(u64 word) {
    state_ = (state_ ^ word) * 0x9e3779b97f4a7c15;
    state_ ^= state_ >> 32;
  }

  u64 state_ = 1;
};

}  // namespace tercet
