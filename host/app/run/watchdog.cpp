#include "host/app/run/watchdog.hpp"

#include <algorithm>
#include <condition_variable>

namespace tercet {
namespace {

constexpr std::chrono::duration<double> between_looks(0.1);
// A call that is cut off has lasted so many seconds, and so many times the longest that returned.
constexpr double patience_when_stopped = 2;
constexpr double patience_at_deadline = 5;
constexpr double patience_in_calls = 10;

}  // namespace

// Calls are timed by counting looks, so the time for which a job was suspended does not count.
bool finds_hang(const Watch& watch, const std::stop_token& stop) {
  struct Call {
    u64 crossings = 0;
    double seconds = 0;
  };
  std::map<std::thread::id, Call> calls;
  double longest_returned = 0;
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any sleep;
  while (!sleep.wait_for(lock, stop, between_looks, [&] { return stop.stop_requested(); })) {
    double longest_open = 0;
    for (const auto& [thread, crossings] : watch.crossings()) {
      Call& call = calls[thread];
      if (crossings != call.crossings) {
        longest_returned = std::max(longest_returned, call.seconds);
        call = {crossings, 0};
      } else if (crossings % 2 == 1) {
        longest_open = std::max(longest_open, call.seconds += between_looks.count());
      }
    }
    if (longest_open < patience_in_calls * longest_returned) continue;
    const std::atomic<bool>* flag = watch.interrupt().flag;
    if (flag != nullptr && *flag && longest_open >= patience_when_stopped) return true;
    if (longest_open >= patience_at_deadline &&
        std::max(watch.seconds(), longest_open) >= watch.deadline())
      return true;
  }
  return false;
}

}  // namespace tercet
