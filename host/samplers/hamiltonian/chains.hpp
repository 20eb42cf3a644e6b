// The state and tuning of all chains of NUTS or HMC.
#pragma once

#include <optional>
#include <span>

#include "host/samplers/context.hpp"
#include "host/samplers/hamiltonian/metric.hpp"
#include "host/samplers/hamiltonian/window.hpp"

namespace tercet {

struct TrajectoryRule {
  int max_depth;
  bool descending = false;    // See NutsJob.
  bool keeps_length = false;  // HMC takes the length that it will sample with.
};

// More chains than a CPU would take begin as a few, which find the posterior and its metric. Each
// then becomes a superchain of many copies, which warm up further and are judged by nested R-hat
// (Margossian et al., arXiv:2110.13017).
class HamiltonianChains {
 public:
  HamiltonianChains(RunContext& context, int full_count);

  // At draws from the prior.
  void start();
  void spread_into_superchains();
  void serialize(Fields& fields);

  int count() const { return static_cast<int>(step_sizes_.size()); }
  int full_count() const { return full_count_; }
  int per_superchain() const { return per_superchain_; }
  int dim() const { return context_.dim(); }
  int iterations_done() const { return static_cast<int>(iteration_); }
  MetricKind metric_kind() const { return kind_; }
  int metric_rank() const { return rank_; }
  // Empty under a straight metric.
  std::span<const double> curve() const {
    return std::span(factors_).first(kind_ == MetricKind::curved ? factors_.size() : 0);
  }
  bool has_periodic() const { return has_periodic_; }

  std::vector<double> log_densities() const;

  // One metric for all, or one for each chain. All of one kind.
  void set_metrics(std::span<const Metric> metrics);
  // Where each has its own. A chain that is given none keeps what it has.
  void replace_metrics(std::span<const std::optional<Metric>> metrics);
  std::span<double> step_sizes() { return step_sizes_; }

  // HMC needs one step size and one straight metric. `spread` is as HmcJob has it.
  void use_hmc(std::vector<double> spread);
  void use_nuts() { spread_.clear(); }
  bool is_hmc() const { return !spread_.empty(); }
  // ChEES finds the best length for variances. Means gain from more: for a normal, half a period.
  double trajectory_length() const { return 1.4 * std::exp(search_.log_average); }

  // Returns the sums over all chains.
  ChainTally advance(int iterations, TrajectoryRule rule, const DrawSink& sink = {});

  // Adds draws to the window, and adapts after each. `steps` has one for all chains, or one each.
  void adapt(int iterations, TrajectoryRule rule, std::span<DualAveraging> steps, Window& window);

 private:
  HamiltonianJob common_job(int iterations, TrajectoryRule rule);
  AnyJob job(HamiltonianJob common, TrajectoryRule rule, const double* length,
             const double* spread) const;

  RunContext& context_;
  Device& device_;
  int full_count_;
  int per_superchain_;
  u32 iteration_ = 0;
  MetricKind kind_ = MetricKind::diagonal;
  int factor_stride_ = 0;
  int rank_ = 0;
  bool has_periodic_ = false;
  double steps_per_draw_ = 8;  // In the last launch.
  std::vector<double> step_sizes_;
  std::vector<double> factors_;
  std::vector<double> spread_;
  LengthSearch search_;
  Buffer<double> states_{device_};
  Buffer<double> log_likes_{device_};
  Buffer<double> device_factors_{device_};
  Buffer<ChainTally> tallies_{device_};
  Buffer<double> tally_sums_{device_, TallySums::terms};
};

}  // namespace tercet
