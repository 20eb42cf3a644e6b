#include "cuda/simulated/fibers.hpp"

#include <algorithm>
#include <numeric>
#include <stdexcept>

namespace tercet::simulated {
namespace {

constexpr std::size_t stack_bytes = 256 << 10;

thread_local Fibers* entering = nullptr;  // makecontext cannot pass a pointer.

}  // namespace

void Fibers::enter() {
  Fibers& fibers = *entering;
  (*fibers.body_)();
  ++fibers.ended_;
}

void Fibers::prepare(Fiber& fiber) {
  if (!fiber.stack) fiber.stack = std::make_unique_for_overwrite<char[]>(stack_bytes);
  fiber.exchanges = 0;
  getcontext(&fiber.context);
  fiber.context.uc_stack = {fiber.stack.get(), 0, stack_bytes};
  fiber.context.uc_link = &scheduler_;
  makecontext(&fiber.context, enter, 0);
}

void Fibers::run(int count, const std::function<void()>& body) {
  entering = this;
  body_ = &body;
  ended_ = 0;
  for (int rank = 0; rank < count; ++rank) prepare(fibers_[rank]);
  std::array<int, warp_size> ranks;
  std::iota(ranks.begin(), ranks.end(), 0);
  while (ended_ == 0) {
    std::shuffle(ranks.begin(), ranks.begin() + count, order_);
    for (int turn = 0; turn < count; ++turn) {
      running_ = ranks[turn];
      swapcontext(&scheduler_, &fibers_[running_].context);
    }
  }
  if (ended_ < count) throw std::logic_error("part of a team waits at a barrier for ever");
}

void Fibers::barrier() { swapcontext(&fibers_[running_].context, &scheduler_); }

double Fibers::exchange(double part, int distance) {
  const int side = fibers_[running_].exchanges++ % 2;
  fibers_[running_].parts[side] = part;
  barrier();
  return fibers_[running_ ^ distance].parts[side];
}

}  // namespace tercet::simulated
