#include "host/inference/device_choice.hpp"

#include <algorithm>

#include "cuda/gpu_model.hpp"
#include "host/inference/plan.hpp"

namespace tercet {
namespace {

// These figures come from runs on an H100 and the 16 cores beside it.
constexpr double cuda_start_seconds = 0.5;
constexpr double core_flops = 2e10;
constexpr double core_seconds_per_summarized_value = 2e-7;
// Between a first run and a later one, so that the choice does not depend on the cache.
constexpr double compile_seconds = 1;

}  // namespace

Workload::Workload(const Target& target, const Settings& settings, bool needs_compiling)
    : start_seconds_(cuda_start_seconds + (needs_compiling ? compile_seconds : 0)) {
  const SamplerSpec& spec = expected_sampler(target, settings);
  // The few chains of a classic run would leave a GPU idle.
  if (settings.classic || spec.work == nullptr) return;
  const double ess = expected_ess(target, settings);
  parts_ = spec.work(target, settings, ess);
  if (spec.needs_regression) return;  // Its summaries stay on the host.
  dim_ = target.dim();
  shards_ = shards_for_rows(target.longest_vector);
  summarized_values_ = ess * target.values_per_draw();
  if (const int i = target.scanned(); i >= 0 && !target.series) {
    const Interval range = value_range(target.parameters[i].prior, 4);
    const double nodes = 16 * (range.high - range.low) / target.parameters[i].scan_step;
    parts_.push_back({nodes, nodes, target.value_operations()});
  }
}

double Workload::cpu_seconds(int threads) const {
  double seconds = summarized_values_ * core_seconds_per_summarized_value;
  for (const Work& part : parts_)
    seconds += part.calls * (part.operations / core_flops + 1e-7 + 1.5e-8 * dim_);
  return seconds / threads;
}

bool Workload::may_repay_a_gpu(int threads) const {
  return !parts_.empty() && cpu_seconds(threads) > 1.5 * start_seconds_;
}

bool Workload::is_sooner_on(const Card& card, int threads) const {
  double seconds = start_seconds_ + summarized_values_ * 3e-7 / card.multiprocessors;
  for (const Work& part : parts_) {
    const double width = std::min<double>(part.width, card.threads_to_fill());
    const double step =
        Card::least_step_seconds + std::max(Card::serial_seconds(part.operations / shards_),
                                            width * card.seconds_per_call(part.operations, dim_));
    seconds += part.calls / width * step;
  }
  return seconds < cpu_seconds(threads);
}

}  // namespace tercet
