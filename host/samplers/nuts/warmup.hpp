// Tunes the step size and the metric. Chains wait for each other after every warm-up draw.
#pragma once

#include <vector>

#include "host/samplers/nuts/chains.hpp"
#include "host/samplers/nuts/dual_averaging.hpp"

namespace tercet {

// Classic chains tune each for itself, in doubling windows. Otherwise they first find the posterior
// on their own, and then share one step size and one metric.
class Warmup {
 public:
  Warmup(RunContext& context, NutsChains& chains, int max_depth);

  // Does whatever is left.
  void run();

  // The next run() tunes the shared step size again, and any curve.
  void retarget(double target_accept);

  bool can_curve() const;
  bool is_curved() const { return chains_.metric_kind() == MetricKind::curved; }
  // The next run() goes back to the best straight metric.
  void drop_curve(double target_accept);

  double target_accept() const { return target_accept_; }
  // In the last window.
  double gradients_per_draw() const { return gradients_per_draw_; }

  void name_state(Fields& fields);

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
    done
  };

  struct Window {
    int iterations = 0;
    int done = 0;
    double gradient_calls = 0;
    std::vector<double> positions = {};  // [chain][iteration][dim]
    std::vector<double> gradients = {};
  };

  void open_window(Phase phase, int iterations);
  // False if a limit cut it short.
  bool fill_window();
  WindowView whole_window() const;
  WindowView window_of(int chain) const;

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

  // `cost` is the gradients for an effective draw under the better straight metric.
  bool is_worth_curving(double cost) const;

  int pooled_unit() const { return std::max(2, planned_iterations_ / 15); }
  // In multiply-adds.
  double work_per_gradient() const;
  // Effective draws for the work done.
  double window_efficiency() const;

  RunContext& context_;
  NutsChains& chains_;
  int max_depth_;
  double target_accept_;
  int planned_iterations_;
  Phase phase_ = Phase::start;
  Window window_;
  std::vector<DualAveraging> steps_;
  std::vector<double> earlier_log_density_;  // Of each chain, when a window of the approach opened.
  double rival_efficiency_ = 0;              // What the metric on trial must beat.
  MetricKind straight_kind_ = MetricKind::diagonal;  // The better of the first two.
  double gradients_per_draw_ = 1;
};

}  // namespace tercet
