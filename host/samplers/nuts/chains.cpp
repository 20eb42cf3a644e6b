#include "host/samplers/nuts/chains.hpp"

namespace tercet {

NutsChains::NutsChains(RunContext& context, int count)
    : context_(context),
      count_(count),
      states_(context.allocate<double>(i64{count} * NutsJob::state_size(dim()))),
      step_sizes_(context.allocate<double>(count)),
      factors_(context.allocate<double>(0)),
      tallies_(context.allocate<NutsTally>(count)) {
  for (const Parameter& parameter : context.target.parameters)
    has_periodic_ |= parameter.prior.periodic;
  const Evaluations starts = context.starting_points(Space::unconstrained, count);
  auto next = states_.begin();
  for (int chain = 0; chain < count; ++chain) {
    next = std::copy_n(starts.point(chain), dim(), next);
    next = std::copy_n(starts.extras_of(chain), dim(), next);
    *next++ = starts.log_density(chain);
  }
}

void NutsChains::set_metrics(std::span<const Metric> metrics) {
  kind_ = metrics.front().kind;
  rank_ = metrics.front().rank;
  factor_stride_ = metrics.size() > 1 ? static_cast<int>(metrics.front().factor.size()) : 0;
  factors_.clear();
  for (const Metric& metric : metrics) {
    factors_.insert(factors_.end(), metric.factor.begin(), metric.factor.end());
  }
}

std::span<const NutsTally> NutsChains::advance(int iterations, TrajectoryRule rule,
                                               const DrawSink& sink) {
  context_.run(NutsJob{{count_, dim()},
                       context_.settings.seed,
                       context_.priors(),
                       iteration_,
                       iterations,
                       rule.max_depth,
                       rule.descending,
                       states_.data(),
                       step_sizes_.data(),
                       factors_.data(),
                       factor_stride_,
                       kind_ == MetricKind::dense,
                       rank_,
                       has_periodic_,
                       tallies_.data(),
                       sink});
  iteration_ += iterations;
  return tallies_;
}

}  // namespace tercet
