// Holds the state of a run's stages, and decides when to copy it and when to write it.
#pragma once

#include <functional>
#include <map>
#include <optional>

#include "host/base/state_record.hpp"
#include "host/base/stopwatch.hpp"

namespace tercet {

// A signal or a failure may come in the middle of a launch, when a sampler's own state is torn. So
// the state is copied here far more often than it is written, and the last copy is always whole.
class Checkpointer {
 public:
  // Says whether it succeeded.
  using Write = std::function<bool(const Record& stages)>;

  // Without an interval in seconds, writing takes about 2% of the time at most.
  Checkpointer(Record stages, std::optional<double> interval, Write write)
      : stages_(std::move(stages)), interval_(interval), write_(std::move(write)) {}

  // The open stage's state is whole now. After the last such point of a run, at which it reached a
  // limit, nothing is copied: a higher limit then continues as if there had been no other.
  void at_safe_point(bool is_last);

  // Writes the last copy, if it is new. Says whether it is written.
  bool save();

  // Lets a run that has failed begin again, from the last copy. Says whether that copy is whole.
  bool rewind() {
    times_opened_.clear();
    return !is_torn_;
  }

  // Makes launches last about a second, so that a slow model meets safe points often. Only for a
  // run whose result cannot depend on how its work is divided.
  void pace_launches() { paced_calls_ = 1024; }
  void note_launch(u64 calls, double seconds);
  std::optional<double> paced_calls() const { return paced_calls_; }

 private:
  friend class Stage;

  void take_copy();

  Record stages_;
  std::optional<double> interval_;
  Write write_;
  std::optional<double> paced_calls_;
  std::map<std::string, int> times_opened_;
  std::function<void()> copy_open_stage_;
  int open_stages_ = 0;
  bool frozen_ = false;
  bool unsaved_ = false;
  bool is_torn_ = false;  // Half a copy, as when memory runs out, must not be used.
  Stopwatch since_copy_;
  Stopwatch since_write_;
  double copy_seconds_ = 0;
  double write_seconds_ = 0;
};

}  // namespace tercet
