// Hashes that results and checkpoints of format 1 hold. A merge compares two runs' hashes without
// their data or sources, so new runs must hold the same ones. For anything else use hash.hpp.
#pragma once

#include <bit>
#include <span>
#include <string>
#include <string_view>

#include "host/base/hash.hpp"

namespace tercet {

// Hashes data, whatever their order.
std::string hash_values(std::span<const double> values);

// Of data in this order: a multiply and a shift for each value, so that it keeps up with memory.
class SequenceHash {
 public:
  void add(std::span<const double> values) {
    for (const double value : values) add(std::bit_cast<u64>(value + 0.0));
    add(values.size());
  }

  std::string text() const { return to_hex(state_); }

 private:
  void add(u64 word) {
    state_ = (state_ ^ word) * 0x9e3779b97f4a7c15;
    state_ ^= state_ >> 32;
  }

  u64 state_ = 1;
};

// Hashes a checkpoint's whole 8-byte words, continuing from `state`. A change within one word
// always changes the result.
u64 checksum(std::string_view bytes, u64 state = 1);

// Of a model's source: MurmurHash64A with the seed 0xc70f6907, which is libstdc++'s std::hash.
u64 murmur_hash(std::string_view text);

}  // namespace tercet
