// What is known of a GPU before it runs anything, and how long work should take on it.
//
// The rates are estimates that choose a device and size its launches. They are never reported.
#pragma once

#include <algorithm>
#include <string>
#include <vector>

namespace tercet {

struct Card {
  std::string name;
  int major;  // Compute capability.
  int minor;
  int multiprocessors;
  int threads_per_multiprocessor;
  std::size_t memory_bytes;
  double flops;  // Its peak in float64, which on a desktop card is 1/64 of that in float32.

  int architecture() const { return 10 * major + minor; }

  // With so many, each multiprocessor has warps to run while others wait.
  int threads_to_fill() const { return 256 * multiprocessors; }

  // When it is full. `operations` are the model's at one point. A sampler's step is mostly memory
  // traffic, so it takes the same time whatever the float64 rate.
  double seconds_per_call(double operations, int dim) const {
    return operations / (0.15 * flops) + (1.5e-7 + 2e-8 * dim) / multiprocessors;
  }

  // For one thread, whose operations wait for each other.
  static double serial_seconds(double operations) { return 4e-9 * operations; }
};

struct CudaInventory {
  bool compiled = false;
  std::vector<Card> cards;
  std::string why_none;
};

// It works in any build, and on a machine with no driver.
CudaInventory find_cards();

}  // namespace tercet
