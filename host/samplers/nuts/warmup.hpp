// Tunes the step size and the metric. Chains wait for each other after every warm-up draw.
#pragma once

#include <vector>

#include "host/samplers/nuts/chains.hpp"
#include "host/samplers/nuts/dual_averaging.hpp"

namespace tercet {

inline constexpr int default_max_depth = 10;

class Warmup {
 public:
  Warmup(RunContext& context, NutsChains& chains);

  // Each chain for itself, in doubling windows.
  void run_classic();

  // Chains first find the posterior on their own, then share one step size and one metric.
  void run_pooled();

  // Tunes the shared step size again.
  void retarget(double target_accept);

  double target_accept() const { return target_accept_; }

 private:
  struct Window {
    std::vector<double> positions;
    std::vector<double> gradients;
    WindowView all;
    double gradient_calls = 0;
    double efficiency = 0;  // Effective draws for the work done.

    WindowView of_chain(int chain) const;
  };

  // Starts `pools` adaptations, 1 or one for each chain, from the present step sizes.
  void restart_steps(int pools, double anchor_factor);
  void restart_steps_at(double step, int pools);
  Window adapt(int iterations, TrajectoryRule rule);
  void freeze_steps();

  void approach_posterior(int window_length, bool may_extend);
  Window try_metric(const Window& source, MetricKind kind, int iterations);

  RunContext& context_;
  NutsChains& chains_;
  double target_accept_;
  TrajectoryRule rule_;
  Metric first_metric_;
  int planned_iterations_ = 0;
  std::vector<DualAveraging> steps_;
};

}  // namespace tercet
