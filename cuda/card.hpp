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
  bool has_watchdog = false;
  int index = 0;  // Among the visible cards.

  // Of one step of all workers, however few.
  static constexpr double least_step_seconds = 2e-5;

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
  bool has_driver = false;  // And a GPU, as far as can be told, even if neither can be used.
};

// It works in any build, and on a machine with no driver.
CudaInventory find_cards();

// Processes that share a machine take its cards in turn. Call it before any run.
void take_turn_at_cards(std::size_t turn);

// The one that this process uses. Throws DeviceError if there is none.
Card own_card();

// Whether other work has kept it busy in the last moment. False if the driver cannot say.
bool is_busy(const Card& card);

}  // namespace tercet
