// A likelihood on a GPU. It knows nothing of samplers, priors' transforms or graphs.
#pragma once

#include <cmath>
#include <cstdlib>
#include <string_view>

#include "cuda/gpu.hpp"
#include "host/base/backend.hpp"
#include "kernels/stepping/model_call.hpp"
#include "kernels/stepping/report.hpp"

namespace tercet {

// Its Gpu outlives it. Pointers that it is given are into that GPU's memory.
class GpuModel {
 public:
  virtual ~GpuModel() = default;

  // Of one value with its gradient.
  virtual double operations() const = 0;
  // The most shards over which one point is worth spreading.
  virtual int most_shards() const { return 1; }
  // Of its own memory for each point of a call.
  virtual i64 bytes_per_point() const { return 0; }

  // Gets ready for calls like this one, whose arrays are set. It may compile, allocate and wait.
  // The backend then evaluates it once before it records any graph.
  virtual void prepare(Need /*need*/, const ModelCall& /*call*/) {}

  // Queues the work that fills the call's parts. Unless needs_host(), it neither copies from nor to
  // the host.
  virtual void evaluate(Need need, const ModelCall& call) = 0;

  // Whether evaluate() calls back into the host, so that it cannot be part of a graph.
  virtual bool needs_host() const { return false; }

  // A model may have a kernel that runs a whole job. That kernel adds its calls to the report, and
  // notes a fault there. fuses() may compile it.
  virtual bool fuses(const AnyJob& /*job*/) { return false; }
  virtual void run_fused(const AnyJob& /*job*/, LaunchReport* /*report*/) {}

  // As Backend's.
  virtual bool fill_outputs(const OutputCall& /*call*/) { return false; }
  virtual double compile_seconds() const { return 0; }
};

// Fewer rows would not repay what each shard does besides.
inline int shards_for_rows(i64 rows) {
  return static_cast<int>(std::clamp<i64>(rows / 12, 1, 1024));
}

inline bool wants_separate_kernels() {
  const char* choice = std::getenv("TERCET_GPU_KERNELS");
  return choice != nullptr && std::string_view(choice) == "separate";
}

// Whether one kernel can run the whole job without delaying Ctrl-C. A display's watchdog ends a
// kernel after two seconds or more, so there even the deepest trees must be shorter than that.
template <class Job>
bool is_short_when_fused(const Card& card, const Job& job, double operations) {
  double most_steps = 2.0 * job.expected_steps;
  if constexpr (std::is_same_v<Job, NutsJob>) {
    if (card.has_watchdog) most_steps = std::ldexp(job.iterations, job.max_depth);
  }
  return most_steps * Card::serial_seconds(operations) < 1 &&
         1.0 * job.workers * job.expected_steps * card.seconds_per_call(operations, job.dim) < 0.25;
}

}  // namespace tercet
