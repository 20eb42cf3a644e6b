#pragma once

#include <ucontext.h>

#include <array>
#include <functional>
#include <memory>
#include <random>

#include "cuda/simulated/run_kernel.hpp"
#include "cuda/thread_layout.hpp"

namespace tercet::simulated {

// Between two barriers each thread runs alone, in a new random order. So a missing barrier changes
// the answer, as it may on a card.
class Fibers final : public Lockstep {
 public:
  // Throws std::logic_error if some threads end while others wait at a barrier.
  void run(int count, const std::function<void()>& body);

  int rank() const override { return running_; }
  void barrier() override;
  double exchange(double part, int distance) override;

 private:
  // Where a fiber, or the scheduler, left off.
  struct Place {
    ucontext_t context;
    std::array<void*, 5> jump;
    bool can_jump = false;
  };

  struct Fiber {
    Place place;
    bool is_idle = false;  // It waits for the next body.
    std::unique_ptr<char[]> stack;
    std::array<double, 2> parts;  // Used in turn, so that one barrier serves an exchange.
    int exchanges;
  };

  static void enter();
  static void prepare(Fiber& fiber);
  static void pass(Place& from, Place& to);

  std::array<Fiber, warp_size> fibers_;
  Place scheduler_;
  const std::function<void()>* body_ = nullptr;
  int running_ = 0;
  int ended_ = 0;
  std::minstd_rand order_;
};

}  // namespace tercet::simulated
