// The hash for all new uses. Seeds and saved results depend on it, so it must not change.
#pragma once

#include <string>
#include <string_view>

#include "kernels/portable.hpp"

namespace tercet {

// Hashes any bytes. To hash several texts, give each the hash of those before it as its key.
u64 hash_text(std::string_view text, u64 key = 0);

// Writes sixteen hexadecimal digits.
std::string to_hex(u64 hash);

}  // namespace tercet
