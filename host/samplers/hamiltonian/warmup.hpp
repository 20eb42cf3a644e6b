// Tunes the step size and the metric. Chains wait for each other after every warm-up draw.
#pragma once

#include "host/samplers/hamiltonian/chains.hpp"
#include "host/samplers/hamiltonian/plan.hpp"

namespace tercet {

// Warm-up is a sequence of windows of draws. The step size adapts within each window, and the
// metric changes between them. A checkpoint may be taken after any draw.
class Warmup {
 public:
  Warmup(RunContext& context, const HamiltonianPlan& plan, HamiltonianChains& chains);

  // Does whatever is left.
  void run();

  // The next run() tunes the step size for this target, and fits any curve again.
  void retarget(double target_accept);
  // The next run() goes back to a linear metric.
  void drop_curve(double target_accept);

  double target_accept() const { return target_accept_; }
  double gradients_per_draw() const { return gradients_per_draw_; }

  void serialize(Fields& fields);

 private:
  using Phase = WarmupPhase;

  // These act on the window that has just been filled, and open the next.
  void next_window();
  void start();
  void next_stan_window();
  void try_curve_or_close();
  void close(bool with_curve);
  void try_hmc_or_spread();
  void spread();

  // Says whether some chain is still climbing towards the posterior.
  bool retune_each_chain();
  bool replace_stuck_chains();
  void share_metric(bool curved);
  // Starts one adaptation of the step size for all chains, or one for each.
  void restart_steps(int pools, std::optional<double> step = {}, double anchor_factor = 1);
  void open(Phase phase, int iterations);
  void fill_window();

  WindowView draws() const { return chains_.view(window_); }
  int units(int count) const;
  // Both count multiply-adds. The cost is that of an effective draw in the window just filled.
  double work_per_gradient() const;
  double cost(const WindowMoments& moments) const;
  bool trial_has_won() const;

  RunContext& context_;
  const HamiltonianPlan& plan_;
  HamiltonianChains& chains_;
  Phase phase_ = Phase::start;
  Window window_ = chains_.new_window(0);
  std::vector<DualAveraging> steps_;
  double target_accept_ = plan_.target_accept;
  int planned_iterations_ = plan_.warmup;
  bool may_try_hmc_ = plan_.sampler == Sampler::automatic;
  double gradients_per_draw_ = 1;
  std::vector<double> earlier_log_density_;  // Of each chain, when the approach's window opened.
  double cost_before_trial_ = 0;
  double step_before_trial_ = 0;
};

}  // namespace tercet
