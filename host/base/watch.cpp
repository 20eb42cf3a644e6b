#include "host/base/watch.hpp"

#include <sstream>

namespace tercet {
namespace {

thread_local Watch* thread_watch = nullptr;
thread_local Watch::Crossings* thread_crossings = nullptr;

// Only its own thread writes a count, so this needs no locked instruction.
void cross(Watch::Crossings* crossings) {
  if (crossings == nullptr) return;
  crossings->count.store(crossings->count.load(std::memory_order_relaxed) + 1,
                         std::memory_order_relaxed);
}

}  // namespace

Watch::Cover::Cover(Watch* watch)
    : watch_before_(thread_watch), crossings_before_(thread_crossings) {
  if (watch == nullptr || watch == thread_watch) return;
  const std::lock_guard lock(watch->mutex_);
  thread_crossings = &watch->crossings_[std::this_thread::get_id()];
  thread_watch = watch;
}

Watch::Cover::~Cover() {
  thread_watch = watch_before_;
  thread_crossings = crossings_before_;
}

Watch::Watch(Interrupt interrupt, double max_seconds, double spent)
    : interrupt_(interrupt), max_seconds_(max_seconds), spent_(spent), cover_(this) {}

Watch* Watch::current() { return thread_watch; }

std::map<std::thread::id, u64> Watch::crossings() const {
  const std::lock_guard lock(mutex_);
  std::map<std::thread::id, u64> counts;
  for (const auto& [thread, each] : crossings_) counts[thread] = each.count;
  return counts;
}

void heed_limits() {
  const Watch* watch = thread_watch;
  if (watch == nullptr) return;
  watch->interrupt_.check();
  if (!watch->has_deadline_ || watch->seconds() < watch->deadline()) return;
  std::ostringstream message;
  message << "the run reached its limit of " << watch->max_seconds_
          << " seconds before it had a result. Raise --max-seconds.";
  throw OutOfTime(message.str());
}

void lift_deadline() {
  if (thread_watch != nullptr) thread_watch->has_deadline_ = false;
}

WatchedCall::WatchedCall() : crossings_(is_open() ? nullptr : thread_crossings) {
  cross(crossings_);
}

WatchedCall::~WatchedCall() { cross(crossings_); }

bool WatchedCall::is_open() {
  return thread_crossings != nullptr &&
         thread_crossings->count.load(std::memory_order_relaxed) % 2 == 1;
}

}  // namespace tercet
