#pragma once

#include <cstddef>

namespace tercet::simulated {

// The simulated device's memory. The host faults if it touches it outside an Access.
class Arena {
 public:
  Arena();
  ~Arena();
  Arena(const Arena&) = delete;
  Arena& operator=(const Arena&) = delete;

  // Null once the addresses are used up, since none is used twice.
  char* take(std::size_t bytes);
  // Gives the pages back to the system.
  static void discard(void* memory, std::size_t bytes);

  bool holds(const void* memory, std::size_t bytes = 0) const;

  class Access {
   public:
    explicit Access(const Arena& arena);
    ~Access();
    Access(const Access&) = delete;
    Access& operator=(const Access&) = delete;

   private:
    const Arena& arena_;
  };

 private:
  char* start_;
  std::size_t used_ = 0;
};

// Whether the number is an address at which the process has memory.
bool is_mapped(std::size_t number);

}  // namespace tercet::simulated
