// What samplers need from a processor. A backend holds one posterior, and runs jobs on it.
#pragma once

#include <bit>
#include <functional>
#include <mutex>
#include <optional>
#include <stdexcept>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "host/base/buffer.hpp"
#include "host/base/interrupt.hpp"
#include "kernels/jobs.hpp"
#include "kernels/stepping/model_call.hpp"

namespace tercet {

class Gpu;

using AnyJob = JobList<std::variant>;

// The model failed at a point, as the message says in the user's terms.
class ModelError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// The model returned NaN or +inf at a valid point.
class ModelFault : public std::runtime_error {
 public:
  ModelFault(Space space, std::vector<double> point)
      : std::runtime_error("the log-likelihood is not a number"),
        space(space),
        point(std::move(point)) {}

  Space space;
  std::vector<double> point;
};

// The points at which a model returned NaN or +inf, in a run that takes them for zero density until
// it has looked at them.
class FaultLog {
 public:
  // Thread-safe. It keeps a few points, and the same ones in whatever order they come.
  void add(std::vector<double> point, u64 times = 1) {
    constexpr std::size_t most_points = 3;
    const std::scoped_lock lock(mutex_);
    count += times;
    // By their bits, since a coordinate may be NaN.
    const auto key = [](const std::vector<double>& each) {
      return std::rotr(std::bit_cast<u64>(each.front()), 16);
    };
    const auto place = std::ranges::upper_bound(points, key(point), {}, key);
    points.insert(place, std::move(point));
    if (points.size() > most_points) points.pop_back();
  }

  u64 count = 0;
  std::vector<std::vector<double>> points;

 private:
  std::mutex mutex_;
};

class Backend {
 public:
  virtual ~Backend() = default;

  // Where the arrays of its jobs lie.
  virtual Device& device() = 0;
  std::string_view name() { return device().name(); }

  // The GPU, for samplers that work on a model's matrices. It is null on the CPU.
  virtual Gpu* gpu() { return nullptr; }
  // Called before any job. A backend may put off costly set-up until then.
  virtual void load() {}

  // The number of chains that fills this kind of processor. It must not depend on the thread count.
  virtual int full_width() const = 0;

  // For a GPU: as many as it makes in a moment, so that Ctrl-C need not wait.
  virtual std::optional<double> calls_per_launch() const { return std::nullopt; }

  // Runs every worker to its end, and returns the number of evaluations. Throws ModelFault.
  u64 run(const AnyJob& job) { return repeat(job, 1, {}); }

  // It queues the same kernels each time, and does nothing else: a GPU may record it only once.
  using AfterRound = std::function<void()>;

  // Runs the job `rounds` times, each followed by `after` unless that is empty.
  virtual u64 repeat(const AnyJob& job, int rounds, const AfterRound& after) = 0;

  // Says whether it could, on the device. Otherwise Target::record has to, on the host.
  virtual bool fill_outputs(const OutputCall& /*call*/) { return false; }

  // The time spent compiling so far, which does not count as sampling.
  virtual double compile_seconds() const { return 0; }

  // If run() can check it, it leaves the job's arrays half written.
  Interrupt interrupt;
  FaultLog* faults = nullptr;  // With one, run() throws no ModelFault.

  // For implementations: throws, or adds to the log.
  void report_fault(Space space, std::vector<double> point, u64 times = 1) const {
    if (faults == nullptr) throw ModelFault(space, std::move(point));
    faults->add(std::move(point), times);
  }
};

}  // namespace tercet
