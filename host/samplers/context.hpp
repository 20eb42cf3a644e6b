// One run's access to its backend, with the count of calls, the clock and the limits.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string_view>

#include "host/base/backend.hpp"
#include "host/base/evaluations.hpp"
#include "host/base/settings.hpp"
#include "host/base/stopwatch.hpp"
#include "host/base/target.hpp"
#include "host/base/thread_pool.hpp"
#include "host/samplers/overflow.hpp"
#include "host/stats/result.hpp"

namespace tercet {

using Progress = std::function<void(std::string_view stage, double fraction)>;

class Checkpointer;
struct JumpProposal;
struct ModeSearch;

struct RunControl {
  Interrupt interrupt = {};
  Checkpointer* checkpointer = nullptr;
  bool keeps_details = false;  // All of NUTS's traits, and the dead points.
  // If not, only the summary is wanted, and a GPU may keep the draws to itself.
  bool wants_draws = true;
  // For a run on a GPU: the same posterior on the CPU, if it is so cheap that small jobs end sooner
  // there.
  Backend* host_backend = nullptr;
};

class RunContext {
 public:
  RunContext(const Target& target, const Settings& settings, Backend& backend, ThreadPool& pool,
             Progress progress = {}, RunControl control = {});
  ~RunContext() {
    backend.interrupt = {};
    backend.faults = nullptr;
  }

  const Target& target;
  const Settings& settings;
  Backend& backend;
  ThreadPool& pool;
  // These two are null until they have been made.
  std::shared_ptr<const ModeSearch> mode_search;
  std::shared_ptr<JumpProposal> jumps;
  // Another method waits to take over, so chains that fail need not struggle on.
  bool has_successor = false;

  int dim() const { return target.dim(); }
  // The priors of the free parameters, in the device's memory.
  const Prior* priors() const { return priors_.data(); }
  Device& device() const { return backend.device(); }

  Evaluations allocate_points(Space space, int count) const { return {target, space, count}; }

  // These run on the backend and count the calls. A NaN from overflow is a rejection. At an
  // ordinary point they throw an error that names it.
  void run(const AnyJob& job) { repeat(job, 1, {}); }
  void repeat(const AnyJob& job, int rounds, const Backend::AfterRound& after);
  void evaluate(Evaluations& at);

  // Evaluated draws from the prior, or from the mode that the settings name, each with a finite
  // density.
  Evaluations starting_points(Space space, int count);

  // Evaluates the picked draws, in the natural space.
  Evaluations evaluate_draws(const Draws& draws, std::span<const std::size_t> picks);

  // Does work that is too small to fill a GPU on the host's backend, if the run has one. Its costs
  // count as the run's.
  void prefer_host(const std::function<void(RunContext&)>& work);

  u64 calls() const { return spent_.calls; }
  // Spent before the run was resumed.
  double earlier_seconds() const { return spent_.seconds; }
  bool keeps_details() const { return control_.keeps_details; }
  bool wants_draws() const { return control_.wants_draws; }

  // A launch makes few enough calls for checkpoints to keep up with a slow likelihood.
  i64 calls_per_launch() const;

  // Throws Interrupted, as every run() and safe point may. Thread-safe.
  void check_interrupt() const { control_.interrupt.check(); }

  // A checkpoint may be taken here: see stage.hpp.
  void safe_point() const;

  void report(std::string_view stage, double fraction) const;

  // Set once the user's limit on time or calls is reached. It is a safe point too.
  std::optional<Finding> limit_reached() const;

  // The calls that one method may spend on the default ESS, which is a wish and not a rule.
  double call_budget(bool with_gradient) const;
  // About how many more calls leave room for the checks within the user's limits.
  double calls_within_limits() const;
  // Whether the user has set the length of the run, which no budget may then cut.
  bool has_goal() const { return settings.ess || settings.draws || settings.classic; }
  bool has_checkpoints() const { return control_.checkpointer != nullptr; }
  u64 overflows() const { return spent_.overflows; }
  // The parameter values that --init gives, with NaN for the others. Empty without it.
  const std::vector<double>& initial_values() const { return initial_values_; }

  // The last call of each counts.
  void mark_warmed_up() { warmup_seconds_ = costs().seconds; }
  void mark_sampled() { sampling_seconds_ = costs().seconds; }

  void record_costs(Result& result) const;

 private:
  friend class Stage;

  struct Costs {
    u64 calls = 0;
    u64 gradient_calls = 0;
    u64 overflows = 0;
    u32 start_rounds = 0;  // Of the random streams for starting points.
    double seconds = 0;
  };

  Costs costs() const;
  void add_costs(const Costs& earlier);
  std::optional<Finding> find_limit() const;

  Progress progress_;
  RunControl control_;
  Buffer<Prior> priors_;
  std::vector<double> initial_values_;
  OverflowJudge overflow_judge_;
  double compile_seconds_before_;
  Stopwatch clock_;
  Costs spent_;  // Its seconds are those of earlier processes.
  double warmup_seconds_ = 0;
  double sampling_seconds_ = 0;
};

[[noreturn]] void throw_nowhere_finite(i64 tries);

// Throws InputError, which says why `option` needs the priors to be proper.
void require_proper(const Target& target, std::string_view option);

// The same for an option that takes centred priors too.
void require_evidence(const Target& target, std::string_view option);

inline Finding storage_limit() {
  return {Rule::storage_limit, "", not_applicable, max_stored_values};
}

}  // namespace tercet
