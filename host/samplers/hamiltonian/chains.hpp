// The state and tuning of all chains of NUTS or HMC.
#pragma once

#include "host/base/state_record.hpp"
#include "host/samplers/context.hpp"
#include "host/samplers/hamiltonian/metric.hpp"
#include "kernels/hamiltonian/adaptation.hpp"

namespace tercet {

struct TrajectoryRule {
  int max_depth;
  bool descending = false;    // See NutsJob::descending.
  bool keeps_length = false;  // HMC takes the length that it will sample with.
};

// A stretch of warm-up draws of one chain from each superchain, in the device's memory.
struct Window {
  int iterations;
  int done = 0;
  double gradient_calls = 0;  // Of all chains.
  Buffer<double> positions;
  Buffer<double> gradients;
};

// Thousands of chains begin as a few, which find the posterior and its metric. Each then becomes a
// superchain of copies, which are judged by nested R-hat (Margossian et al., arXiv:2110.13017).
class HamiltonianChains {
 public:
  HamiltonianChains(RunContext& context, int full_count, int per_superchain = 1);

  // Puts the first chain of each superchain at a draw from the prior, or in the best mode.
  void start();
  // Each chain takes the state, step size and diagonal metric of its donor, which may be itself.
  void replace(std::span<const int> donors);
  void spread_into_superchains();
  void serialize(Fields& fields);

  int count() const { return static_cast<int>(step_sizes_.size()); }
  int full_count() const { return full_count_; }
  int superchains() const { return full_count_ / per_superchain_; }
  int dim() const { return context_.dim(); }
  int iterations_done() const { return static_cast<int>(iteration_); }
  std::vector<double> log_densities() const;
  std::span<double> step_sizes() { return step_sizes_; }

  const Metric& metric() const { return metric_; }
  bool is_curved() const { return metric_.kind == MetricKind::curved; }
  void set_metric(Metric metric);

  // HMC needs one step size and one linear metric. `spread` is as in WindowMoments.
  void use_hmc(std::vector<double> spread);
  void use_nuts() { spread_.clear(); }
  bool is_hmc() const { return !spread_.empty(); }
  double trajectory_length() const;

  // Returns the sums over all chains.
  ChainTally advance(int iterations, TrajectoryRule rule, const DrawSink& sink = {});

  Window new_window(int iterations) const;
  WindowView view(const Window& window) const;
  // Adds draws to the window, and adapts after each. `steps` has one for all chains, or one each.
  void adapt(int iterations, TrajectoryRule rule, std::span<DualAveraging> steps, Window& window);

 private:
  HamiltonianJob common_job(int iterations, TrajectoryRule rule, const double* step_sizes,
                            int pools);
  AnyJob job(HamiltonianJob common, TrajectoryRule rule, const double* length,
             const double* spread) const;

  RunContext& context_;
  Device& device_;
  int full_count_;
  int per_superchain_;
  u32 iteration_ = 0;
  double steps_per_draw_ = 8;  // In the last launch. It predicts the length of the next.
  std::vector<double> step_sizes_;
  Metric metric_;
  std::vector<double> spread_;
  LengthSearch search_;
  Buffer<double> states_{device_};
  Buffer<double> log_likes_{device_};
  Buffer<double> device_factors_{device_};
  Buffer<ChainTally> tallies_{device_};
  Buffer<double> tally_sums_{device_, TallySums::terms};
};

inline bool has_periodic(const Target& target) {
  return std::ranges::any_of(target.parameters,
                             [](const Parameter& each) { return each.prior.periodic; });
}

}  // namespace tercet
