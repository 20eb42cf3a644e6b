#include "cuda/simulated/fibers.hpp"

#include <algorithm>
#include <numeric>
#include <stdexcept>

namespace tercet::simulated {
namespace {

constexpr std::size_t stack_bytes = 256 << 10;

thread_local Fibers* entering = nullptr;  // makecontext cannot pass a pointer.

// swapcontext makes a system call, which takes longer than most threads run between barriers. The
// compiler's own jumps make none, but Clang has them only on x86, and sanitizers cannot follow
// them.
#if defined(__x86_64__) && !defined(__clang__) && !defined(__SANITIZE_ADDRESS__)
#define TERCET_FIBERS_JUMP
[[gnu::noipa]] void jump_to(void** place) { __builtin_longjmp(place, 1); }
#endif

}  // namespace

void Fibers::pass(Place& from, Place& to) {
#ifdef TERCET_FIBERS_JUMP
  from.can_jump = true;
  if (__builtin_setjmp(from.jump.data()) != 0) return;
  if (to.can_jump) jump_to(to.jump.data());
  setcontext(&to.context);
#else
  swapcontext(&from.context, &to.context);
#endif
}

void Fibers::enter() {
  Fibers& fibers = *entering;
  Fiber& fiber = fibers.fibers_[fibers.running_];
  for (;;) {
    fiber.is_idle = false;
    (*fibers.body_)();
    fiber.is_idle = true;
    ++fibers.ended_;
    fibers.barrier();
  }
}

void Fibers::prepare(Fiber& fiber) {
  fiber.exchanges = 0;
  if (fiber.is_idle) return;
  if (!fiber.stack) fiber.stack = std::make_unique_for_overwrite<char[]>(stack_bytes);
  fiber.place.can_jump = false;
  ucontext_t& context = fiber.place.context;
  getcontext(&context);
  context.uc_stack = {fiber.stack.get(), 0, stack_bytes};
  context.uc_link = nullptr;
  makecontext(&context, enter, 0);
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
      pass(scheduler_, fibers_[running_].place);
    }
  }
  if (ended_ < count) throw std::logic_error("part of a team waits at a barrier for ever");
}

void Fibers::barrier() { pass(fibers_[running_].place, scheduler_); }

double Fibers::exchange(double part, int distance) {
  const int side = fibers_[running_].exchanges++ % 2;
  fibers_[running_].parts[side] = part;
  barrier();
  return fibers_[running_ ^ distance].parts[side];
}

}  // namespace tercet::simulated
