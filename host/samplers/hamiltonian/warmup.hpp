// Tunes the step size and the metric. Chains wait for each other after every warm-up draw.
#pragma once

#include <vector>

#include "host/samplers/hamiltonian/chains.hpp"

namespace tercet {

// Classic chains tune each for itself, in doubling windows. Otherwise they first find the posterior
// on their own, and then share one step size and one metric. NUTS does all that. HMC, if it is
// wanted, takes over for the last window, where its trajectory length is tuned.
class Warmup {
 public:
  // With `sampler` automatic it takes the more efficient of NUTS and HMC.
  Warmup(RunContext& context, HamiltonianChains& chains, int max_depth, Sampler sampler);

  // Does whatever is left.
  void run();

  // The next run() tunes the shared step size again, and any curve.
  void retarget(double target_accept);

  bool can_curve() const;
  bool is_curved() const { return chains_.metric_kind() == MetricKind::curved; }
  // The next run() goes back to the best straight metric.
  void drop_curve(double target_accept);

  // The next run() goes back to NUTS.
  void drop_hmc(double target_accept);

  double target_accept() const { return target_accept_; }
  // In the last window.
  double gradients_per_draw() const { return gradients_per_draw_; }

  void serialize(Fields& fields);

 private:
  // Each is one window of draws, or several.
  enum class Phase {
    start,
    opening,
    doubling,
    approach,
    settling,
    first_trial,
    second_trial,
    curved_trial,
    closing,
    hmc_tuning,
    hmc_trial,
    spreading,
    done
  };

  void open_window(Phase phase, int iterations);
  // False if a limit cut it short.
  bool fill_window();
  WindowView whole_window() const { return window_.view(); }
  void finish();

  // Starts `pools` adaptations, 1 or one for each chain, from the present step sizes.
  void restart_steps(int pools, double anchor_factor);
  void restart_steps_at(double step, int pools);
  void freeze_steps();

  // These act on the window that has just ended, and open the next.
  void next_classic_window();
  void next_pooled_window();
  void approach_posterior();
  void try_metric(Phase phase, MetricKind kind, int iterations);
  void close_with(MetricKind kind, int units_spent);
  void end_closing();
  void end_hmc_trial();
  void spread_or_finish();

  // `cost` is the gradients for an effective draw under the better straight metric.
  bool is_worth_curving(double cost) const;

  int pooled_unit() const { return std::max(2, planned_iterations_ / 15); }
  // In multiply-adds.
  double work_per_gradient() const;
  // Effective draws for the work done.
  double window_efficiency(const WindowMoments& moments) const;
  // The work for an effective draw, by which NUTS and HMC are compared.
  double window_cost(const WindowMoments& moments) const;

  RunContext& context_;
  HamiltonianChains& chains_;
  int max_depth_;
  Sampler sampler_;  // Automatic until the choice is made.
  double target_accept_;
  int planned_iterations_;
  Phase phase_ = Phase::start;
  Window window_;
  std::vector<DualAveraging> steps_;
  std::vector<double> earlier_log_density_;  // Of each chain, when a window of the approach opened.
  double rival_efficiency_ = 0;              // What the metric on trial must beat.
  MetricKind straight_kind_ = MetricKind::diagonal;  // The better of the first two.
  double gradients_per_draw_ = 1;
  // While HMC is on trial.
  double nuts_cost_ = 0;
  double nuts_step_ = 0;
};

}  // namespace tercet
