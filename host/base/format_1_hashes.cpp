#include "host/base/format_1_hashes.hpp"

#include "kernels/random.hpp"

namespace tercet {
namespace {

static_assert(std::endian::native == std::endian::little);

// Reads up to eight bytes as one word.
u64 first_word(std::string_view bytes) {
  u64 word = 0;
  bytes.copy(reinterpret_cast<char*>(&word), sizeof word);
  return word;
}

}  // namespace

// Philox serves as the hash of one value.
std::string hash_values(std::span<const double> values) {
  u64 sum = 0;
  for (const double value : values) sum += philox(0, 0, 0, 0, std::bit_cast<u64>(value + 0.0)).low;
  return to_hex(sum);
}

// Each step is one-to-one, in the state and in the word.
u64 checksum(std::string_view bytes, u64 state) {
  for (; bytes.size() >= 8; bytes.remove_prefix(8)) {
    state = (state ^ first_word(bytes)) * 0x9e3779b97f4a7c15;
    state = (state ^ state >> 32) + 1;
  }
  return state;
}

u64 murmur_hash(std::string_view text) {
  constexpr u64 multiplier = 0xc6a4a7935bd1e995;
  const auto mix = [](u64 word) { return word ^ word >> 47; };
  u64 state = 0xc70f6907 ^ text.size() * multiplier;
  for (; text.size() >= 8; text.remove_prefix(8))
    state = (state ^ mix(first_word(text) * multiplier) * multiplier) * multiplier;
  if (!text.empty()) state = (state ^ first_word(text)) * multiplier;
  return mix(mix(state) * multiplier);
}

}  // namespace tercet
