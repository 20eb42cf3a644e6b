#include "host/samplers/checkpointer.hpp"

#include <algorithm>

namespace tercet {
namespace {

constexpr double least_seconds_between_copies = 0.02;
constexpr double least_seconds_between_writes = 5;
// The time between two of them, in units of the time that the first took.
constexpr double copy_spacing = 100;
constexpr double write_spacing = 50;

}  // namespace

void Checkpointer::at_safe_point(bool is_last) {
  if (frozen_) return;
  const bool write_is_due =
      since_write_.seconds() >=
      interval_.value_or(std::max(least_seconds_between_writes, write_spacing * write_seconds_));
  const bool copy_is_due =
      since_copy_.seconds() >= std::max(least_seconds_between_copies, copy_spacing * copy_seconds_);
  if (is_last || write_is_due || copy_is_due) take_copy();
  frozen_ = is_last;
  if (write_is_due) save();
}

bool Checkpointer::save() {
  if (!unsaved_ || is_torn_) return true;
  const Stopwatch clock;
  unsaved_ = !write_(stages_);
  write_seconds_ = clock.seconds();
  since_write_ = {};
  return !unsaved_;
}

void Checkpointer::note_launch(u64 calls, double seconds) {
  constexpr double fewest_calls = 256;
  constexpr double most_growth = 8;
  if (!paced_calls_ || calls == 0) return;
  paced_calls_ =
      std::clamp(calls / seconds, fewest_calls, std::max(*paced_calls_, most_growth * calls));
}

void Checkpointer::take_copy() {
  if (frozen_ || open_stages_ != 1) return;
  const Stopwatch clock;
  is_torn_ = true;
  copy_open_stage_();
  is_torn_ = false;
  unsaved_ = true;
  copy_seconds_ = clock.seconds();
  since_copy_ = {};
}

}  // namespace tercet
