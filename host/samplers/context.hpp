// One run's access to its backend, with the count of calls, the clock and the limits.
#pragma once

#include <functional>
#include <optional>
#include <string_view>

#include "host/backend.hpp"
#include "host/cpu/thread_pool.hpp"
#include "host/samplers/evaluations.hpp"
#include "host/samplers/result.hpp"
#include "host/samplers/settings.hpp"
#include "host/samplers/target.hpp"
#include "host/stopwatch.hpp"

namespace tercet {

using Progress = std::function<void(std::string_view stage, double fraction)>;

class RunContext {
 public:
  RunContext(const Target& target, const Settings& settings, Backend& backend, ThreadPool& pool,
             Progress progress = {});

  const Target& target;
  const Settings& settings;
  Backend& backend;
  ThreadPool& pool;

  int dim() const { return target.dim(); }
  const Prior* priors() const { return priors_.data(); }

  template <class T>
  Shared<T> allocate(i64 count) const {
    return Shared<T>(count, backend.memory());
  }

  Evaluations allocate_points(Space space, int count) const {
    return {target, space, count, backend.memory()};
  }

  // If the model fails, throws an error that names the point.
  void run(const AnyJob& job);

  // Evaluated draws from the prior, or from the mode that the settings name, each with a finite
  // density.
  Evaluations starting_points(Space space, int count);

  // In the natural space.
  Evaluations evaluate_draws(const Draws& draws, std::span<const std::size_t> picks);

  u64 calls() const { return calls_; }

  void report(std::string_view stage, double fraction) const;

  // Set once the user's limit on time or calls is reached.
  std::optional<Finding> limit_reached() const;

  // The last call of each counts.
  void mark_warmed_up() { warmup_seconds_ = clock_.seconds(); }
  void mark_sampled() { sampling_seconds_ = clock_.seconds(); }

  void record_costs(Result& result) const;

 private:
  Progress progress_;
  Shared<Prior> priors_;
  Stopwatch clock_;
  u64 calls_ = 0;
  u64 gradient_calls_ = 0;
  u32 start_rounds_ = 0;
  double warmup_seconds_ = 0;
  double sampling_seconds_ = 0;
};

[[noreturn]] void throw_nowhere_finite(i64 tries);

// Throws InputError, which says why `option` needs the priors to be proper.
void require_proper(const Target& target, std::string_view option);

std::optional<Finding> storage_limit();

}  // namespace tercet
