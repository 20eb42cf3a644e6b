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
  struct Fiber {
    ucontext_t context;
    std::unique_ptr<char[]> stack;
    std::array<double, 2> parts;  // Used in turn, so that one barrier serves an exchange.
    int exchanges;
  };

  static void enter();
  void prepare(Fiber& fiber);

  std::array<Fiber, warp_size> fibers_;
  ucontext_t scheduler_;
  const std::function<void()>* body_ = nullptr;
  int running_ = 0;
  int ended_ = 0;
  std::minstd_rand order_;
};

}  // namespace tercet::simulated
