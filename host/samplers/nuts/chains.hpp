// The state and tuning of all NUTS chains, in the backend's memory.
#pragma once

#include <span>

#include "host/samplers/context.hpp"
#include "host/samplers/nuts/metric.hpp"
#include "host/samplers/state/record.hpp"

namespace tercet {

// See NutsJob.
struct TrajectoryRule {
  int max_depth;
  bool descending = false;
};

class NutsChains {
 public:
  NutsChains(RunContext& context, int count);

  // At draws from the prior.
  void start();
  void name_state(Fields& fields);

  int count() const { return count_; }
  int dim() const { return context_.dim(); }
  int iterations_done() const { return static_cast<int>(iteration_); }
  MetricKind metric_kind() const { return kind_; }
  int metric_rank() const { return rank_; }
  // Empty under a straight metric.
  std::span<const double> curve() const {
    return std::span(factors_).first(kind_ == MetricKind::curved ? factors_.size() : 0);
  }
  bool has_periodic() const { return has_periodic_; }

  const double* position(int chain) const {
    return &states_[i64{chain} * NutsJob::state_size(dim())];
  }
  const double* gradient(int chain) const { return position(chain) + dim(); }
  double log_density(int chain) const { return gradient(chain)[dim()]; }

  // One metric for all, or one for each chain. All of one kind.
  void set_metrics(std::span<const Metric> metrics);
  // Where each has its own.
  void set_metric(int chain, const Metric& metric);
  std::span<double> step_sizes() { return step_sizes_; }

  // Returns each chain's tally.
  std::span<const NutsTally> advance(int iterations, TrajectoryRule rule,
                                     const DrawSink& sink = {});

 private:
  RunContext& context_;
  int count_;
  u32 iteration_ = 0;
  MetricKind kind_ = MetricKind::diagonal;
  int factor_stride_ = 0;
  int rank_ = 0;
  bool has_periodic_ = false;
  Shared<double> states_;
  Shared<double> log_likes_;
  Shared<double> step_sizes_;
  Shared<double> factors_;
  Shared<NutsTally> tallies_;
};

}  // namespace tercet
