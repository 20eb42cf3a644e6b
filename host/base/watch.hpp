// A run's clock and stop flag, for code far below it: readers, factorisations and the model's
// calls.
#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <stdexcept>
#include <thread>

#include "host/base/interrupt.hpp"
#include "host/base/stopwatch.hpp"
#include "kernels/portable.hpp"

namespace tercet {

// The limit on time passed before the run had anything to report.
class OutOfTime : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// It covers the thread that makes it, and the tasks which that thread gives to a ThreadPool.
class Watch {
 public:
  // A thread's count of entries to the model and exits from it, so it is odd within a call.
  struct alignas(64) Crossings {
    std::atomic<u64> count = 0;
  };

  // Puts this thread under the watch, if there is one, while it lives.
  class Cover {
   public:
    explicit Cover(Watch* watch);
    ~Cover();
    Cover(const Cover&) = delete;
    Cover& operator=(const Cover&) = delete;

   private:
    Watch* watch_before_;
    Crossings* crossings_before_;
  };

  // `spent` of the seconds have passed already.
  Watch(Interrupt interrupt, double max_seconds, double spent);

  static Watch* current();

  double spent_before() const { return spent_; }
  double seconds() const { return spent_ + clock_.seconds(); }
  // A little past the limit, so that work which is nearly done may end.
  double deadline() const { return 1.1 * max_seconds_ + 0.5; }
  double max_seconds() const { return max_seconds_; }
  Interrupt interrupt() const { return interrupt_; }

  std::map<std::thread::id, u64> crossings() const;

 private:
  friend void heed_limits();
  friend void lift_deadline();

  Interrupt interrupt_;
  double max_seconds_;
  double spent_;
  Stopwatch clock_;
  std::atomic<bool> has_deadline_ = true;
  mutable std::mutex mutex_;
  std::map<std::thread::id, Crossings> crossings_;
  Cover cover_;  // Last, since it uses the rest.
};

// For long work that has no partial answer. Under a watch, it throws Interrupted or OutOfTime.
void heed_limits();

// The run has an answer now, which OutOfTime would lose.
void lift_deadline();

// While it lives, this thread is in the model's own code. Calls may nest.
class WatchedCall {
 public:
  WatchedCall();
  ~WatchedCall();
  WatchedCall(const WatchedCall&) = delete;
  WatchedCall& operator=(const WatchedCall&) = delete;

  static bool is_open();

 private:
  Watch::Crossings* crossings_;
};

}  // namespace tercet
