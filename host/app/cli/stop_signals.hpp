#pragma once

#include <atomic>
#include <csignal>
#include <string_view>

namespace tercet {

// While it lives, a first SIGINT or SIGTERM only sets a flag, and a second ends the process. One at
// a time.
class StopSignals {
 public:
  StopSignals();
  ~StopSignals();
  StopSignals(const StopSignals&) = delete;
  StopSignals& operator=(const StopSignals&) = delete;

  static const std::atomic<bool>* flag();

  // Prints the message, and ends the process by the signal that came, as a shell expects.
  [[noreturn]] static void pass_on(std::string_view message);

 private:
  struct sigaction before_interrupt_ {};
  struct sigaction before_terminate_ {};
};

}  // namespace tercet
