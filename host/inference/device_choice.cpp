#include "host/inference/device_choice.hpp"

#include <algorithm>

#include "cuda/gpu_model.hpp"
#include "host/samplers/samplers.hpp"

namespace tercet {
namespace {

// From runs on an H100 and the 16 cores beside it.
constexpr double cuda_start_seconds = 0.5;
constexpr double core_flops = 2e10;
constexpr double core_seconds_per_summarized_value = 2e-7;
// Between a first run and a later one, so that the choice does not depend on the cache.
constexpr double compile_seconds = 1;

}  // namespace

Workload::Workload(const Target& target, const Settings& settings, double ess, bool needs_compiling)
    : dim_(target.dim()),
      shards_(shards_for_rows(target.longest_vector)),
      summarized_values_(ess * target.values_per_draw()),
      start_seconds_(cuda_start_seconds + (needs_compiling ? compile_seconds : 0)) {
  if (settings.classic) return;  // Its few chains leave a GPU idle.
  const double value_operations = target.operations / 3;
  Sampler sampler = implied_sampler(settings);
  if (sampler == Sampler::automatic && can_map_posterior(target)) sampler = Sampler::nested;
  if (sampler == Sampler::nested || sampler == Sampler::grid) {
    // Walks take about 10 steps for each parameter, and each parameter adds about 3 nats to
    // descend.
    const double live_points = settings.live_points.value_or(2000);
    parts_.push_back({30 * live_points * dim_ * dim_, live_points / 2, value_operations});
    parts_.push_back({3 * ess, ess, value_operations});
  } else {
    const double chains = settings.chains.value_or(std::max(32.0, ess / 100));
    const double draws = settings.draws ? chains * *settings.draws : ess;
    const bool walks = sampler == Sampler::ensemble;
    const double calls_per_draw = walks ? 6.0 * dim_ : 10;
    const double operations = walks ? value_operations : target.operations;
    parts_.push_back({2e2 * 32 * calls_per_draw, 32, operations});  // The warm-up.
    parts_.push_back({draws * calls_per_draw, chains, operations});
  }
  if (const int i = target.scanned(); i >= 0) {
    const Interval range = value_range(target.parameters[i].prior, 4);
    const double nodes = 16 * (range.high - range.low) / target.parameters[i].scan_step;
    parts_.push_back({nodes, nodes, value_operations});
  }
}

Workload::Workload(const Part& only)
    : parts_{only},
      dim_(0),
      shards_(1),
      summarized_values_(0),
      start_seconds_(cuda_start_seconds) {}

double Workload::cpu_seconds(int threads) const {
  double seconds = summarized_values_ * core_seconds_per_summarized_value;
  for (const Part& part : parts_)
    seconds += part.calls * (part.operations / core_flops + 1e-7 + 1.5e-8 * dim_);
  return seconds / threads;
}

bool Workload::may_repay_a_gpu(int threads) const {
  return !parts_.empty() && cpu_seconds(threads) > 1.5 * start_seconds_;
}

bool Workload::is_sooner_on(const Card& card, int threads) const {
  double seconds = start_seconds_ + summarized_values_ * 3e-7 / card.multiprocessors;
  for (const Part& part : parts_) {
    const double width = std::min<double>(part.width, card.threads_to_fill());
    const double step =
        Card::least_step_seconds + std::max(Card::serial_seconds(part.operations / shards_),
                                            width * card.seconds_per_call(part.operations, dim_));
    seconds += part.calls / width * step;
  }
  return seconds < cpu_seconds(threads);
}

}  // namespace tercet
