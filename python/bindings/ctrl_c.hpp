#pragma once

#include <nanobind/nanobind.h>

#include <atomic>
#include <csignal>

#include "host/base/second_signal.hpp"

namespace tercet::python {

// While it lives, SIGINT sets the flag as well as going to Python, which would not act on it until
// the next call of the function. A second ends a script, whose function may be stuck in C or
// swallow the exception. Only the main thread may make one; within another it does nothing.
class CtrlC {
 public:
  explicit CtrlC(std::atomic<bool>& flag) : is_outermost_(flag_ == nullptr) {
    if (!is_outermost_) return;
    sigaction(SIGINT, nullptr, &pythons_);
    // Another library may have taken the signal from Python.
    if (pythons_.sa_handler == SIG_DFL || pythons_.sa_handler == SIG_IGN ||
        (pythons_.sa_flags & SA_SIGINFO) != 0)
      return;
    flag_ = &flag;
    second_.reset();
    is_script_ = !is_interactive();
    struct sigaction ours = pythons_;
    ours.sa_handler = [](int number) {
      if (is_script_) second_.note(number);
      if (std::atomic<bool>* const current = flag_) *current = true;
      pythons_.sa_handler(number);
    };
    sigaction(SIGINT, &ours, nullptr);
  }

  ~CtrlC() {
    if (!is_outermost_) return;
    sigaction(SIGINT, &pythons_, nullptr);
    flag_ = nullptr;
  }

  CtrlC(const CtrlC&) = delete;
  CtrlC& operator=(const CtrlC&) = delete;

 private:
  // A prompt or a notebook holds the user's other work, which must not be lost to impatience.
  static bool is_interactive() {
    const nanobind::gil_scoped_acquire acquired;
    return PySys_GetObject("ps1") != nullptr;
  }

  static inline SecondSignal second_;
  static inline std::atomic<bool> is_script_ = false;
  static inline std::atomic<std::atomic<bool>*> flag_ = nullptr;
  static inline struct sigaction pythons_ = {};
  bool is_outermost_;
};

}  // namespace tercet::python
