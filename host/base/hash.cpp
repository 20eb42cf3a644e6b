#include "host/base/hash.hpp"

#include <fmt/core.h>

#include <array>

#include "kernels/random.hpp"

namespace tercet {

// Philox serves as the hash of sixteen bytes, under the hash of those before them.
u64 hash_text(std::string_view text, u64 key) {
  key = philox(static_cast<u32>(text.size()), 0, 0, ~u32{0}, key).low;
  for (std::size_t first = 0; first < text.size(); first += 16) {
    std::array<u32, 4> words = {};
    text.copy(reinterpret_cast<char*>(words.data()), sizeof words, first);
    key ^= philox(words[0], words[1], words[2], words[3], key).low;
  }
  return key;
}

std::string to_hex(u64 hash) { return fmt::format("{:016x}", hash); }

}  // namespace tercet
