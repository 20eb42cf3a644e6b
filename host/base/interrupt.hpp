#pragma once

#include <atomic>
#include <stdexcept>
#include <string>

namespace tercet {

// The user stopped the run.
class Interrupted : public std::runtime_error {
 public:
  explicit Interrupted(const std::string& message = "interrupted.") : std::runtime_error(message) {}
};

// Another thread, or a signal handler, sets the flag. Whatever takes long checks it often.
struct Interrupt {
  const std::atomic<bool>* flag = nullptr;

  void check() const {
    if (flag != nullptr && flag->load(std::memory_order_relaxed)) [[unlikely]]
      throw Interrupted();
  }
};

}  // namespace tercet
