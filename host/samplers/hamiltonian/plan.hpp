// The choices that a run of NUTS or HMC makes before it starts.
#pragma once

#include "host/samplers/context.hpp"

namespace tercet {

// The windows of warm-up, in their usual order. Warmup::next_window() leads from each to the next.
enum class WarmupPhase {
  start,
  stan_initial,   // Each chain tunes its step size.
  stan_doubling,  // Each chain estimates its metric, in windows that double.
  approach,       // Each chain finds the posterior, with a step size and diagonal of its own.
  pooled,         // All chains share a step size and a linear metric.
  curve_trial,    // They try a curved metric.
  curve_refit,    // After divergences, they make draws for a better curve,
  curve_exit,     // or for a linear metric to take its place.
  closing,        // The metric is final, and the step size is tuned for it.
  hmc_tuning,     // HMC tunes its trajectory length,
  hmc_trial,      // and shows its cost at that length.
  spreading,      // The copies in each superchain move apart.
  done
};

struct HamiltonianPlan {
  Sampler sampler;  // If automatic, warm-up takes the cheaper of NUTS and HMC.
  int chains;
  int chains_per_superchain;
  WarmupPhase first_phase;
  int warmup;
  std::optional<int> draws;  // Of each chain, in place of an ESS target.
  std::optional<MetricKind> metric;
  int max_depth;
  double target_accept;
  bool retunes;  // Divergences may raise the target acceptance, and discard the draws so far.
  bool can_curve;
};

}  // namespace tercet
