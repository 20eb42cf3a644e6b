#pragma once

#include <atomic>
#include <csignal>

namespace tercet::python {

// While it lives, SIGINT sets the flag as well as going to Python, which would not act on it until
// the next call of the function. Only the main thread may make one; within another it does nothing.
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
    struct sigaction ours = pythons_;
    ours.sa_handler = [](int number) {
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
  static inline std::atomic<std::atomic<bool>*> flag_ = nullptr;
  static inline struct sigaction pythons_ = {};
  bool is_outermost_;
};

}  // namespace tercet::python
