#pragma once

#include "kernels/portable.hpp"

namespace tercet {

// Every kernel on a GPU takes two arguments: its own data, and this.
struct ThreadLayout {
  i64 count;
  int team_size = 1;          // A power of two, at most a warp.
  const int* gate = nullptr;  // If it holds 0, the kernel does nothing.
};

inline constexpr int warp_size = 32;
inline constexpr int largest_plain_block = 128;

}  // namespace tercet
