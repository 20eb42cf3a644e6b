#pragma once

#include <csignal>
#include <memory>

namespace tercet {

// While it lives, a signal's handler can run on this thread even if its stack has overflowed.
class SignalStack {
 public:
  SignalStack() {
    const stack_t own = {.ss_sp = memory_.get(), .ss_flags = 0, .ss_size = bytes};
    sigaltstack(&own, &before_);
  }
  ~SignalStack() { sigaltstack(&before_, nullptr); }
  SignalStack(const SignalStack&) = delete;
  SignalStack& operator=(const SignalStack&) = delete;

 private:
  static constexpr std::size_t bytes = 1 << 16;

  std::unique_ptr<char[]> memory_ = std::make_unique_for_overwrite<char[]>(bytes);
  stack_t before_ = {};
};

}  // namespace tercet
