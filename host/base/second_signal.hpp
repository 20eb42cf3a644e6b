// A second Ctrl-C ends a process that the first could not. All of it is safe in a signal's handler.
#pragma once

#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdlib>
#include <ctime>
#include <string_view>

namespace tercet {

// Ends the process by the signal's default action, as a shell expects.
[[noreturn]] inline void end_by_signal(int signal) {
  std::signal(signal, SIG_DFL);
  sigset_t blocked;
  sigemptyset(&blocked);
  sigaddset(&blocked, signal);
  pthread_sigmask(SIG_UNBLOCK, &blocked, nullptr);
  std::raise(signal);
  std::_Exit(EXIT_FAILURE);  // The first process of a container is not ended by its own signal.
}

class SecondSignal {
 public:
  void reset() { first_ = 0; }

  // timeout(1) signals a process and then its group, so two that come together count as one.
  void note(int signal) {
    constexpr double together_seconds = 0.1;
    constexpr std::string_view message = "tercet: ended at once, by a second signal.\n";
    timespec time = {};
    clock_gettime(CLOCK_MONOTONIC, &time);
    const double now = time.tv_sec + 1e-9 * time.tv_nsec;
    double first = 0;
    if (first_.compare_exchange_strong(first, now) || now - first < together_seconds) return;
    [[maybe_unused]] const auto written = write(STDERR_FILENO, message.data(), message.size());
    end_by_signal(signal);
  }

 private:
  std::atomic<double> first_ = 0;
};

}  // namespace tercet
