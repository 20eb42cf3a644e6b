#include "host/samplers/nuts/chains.hpp"

#include "host/samplers/nuts/curved_metric.hpp"

namespace tercet {

NutsChains::NutsChains(RunContext& context, int count)
    : context_(context),
      count_(count),
      states_(context.backend.memory()),
      log_likes_(context.backend.memory()),
      step_sizes_(context.allocate<double>(count)),
      factors_(context.backend.memory()),
      tallies_(context.allocate<NutsTally>(count)) {
  for (const Parameter& parameter : context.target.parameters)
    has_periodic_ |= parameter.prior.periodic;
}

void NutsChains::start() {
  const Evaluations starts = context_.starting_points(Space::unconstrained, count_);
  states_.resize(i64{count_} * NutsJob::state_size(dim()));
  log_likes_ = starts.log_like;
  auto next = states_.begin();
  for (int chain = 0; chain < count_; ++chain) {
    next = std::copy_n(starts.point(chain), dim(), next);
    next = std::copy_n(starts.extras_of(chain), dim(), next);
    *next++ = starts.log_density(chain);
  }
}

void NutsChains::name_state(Fields& fields) {
  fields("step_size", step_sizes_);
  if (fields.restores()) {
    count_ = static_cast<int>(step_sizes_.size());
    states_.resize(i64{count_} * NutsJob::state_size(dim()));
    log_likes_.resize(count_);
    tallies_.resize(count_);
  }
  for (int chain = 0; chain < count_; ++chain) {
    double* state = &states_[i64{chain} * NutsJob::state_size(dim())];
    fields("position", std::span(state, dim()));
    fields("gradient", std::span(state + dim(), dim()));
    fields("log_density", state[2 * dim()]);
  }
  fields("log_like", std::span(log_likes_));
  fields("iteration", iteration_);
  fields("metric", kind_, metric_names);
  fields("metric_rank", rank_);
  fields("metric_factors", factors_);
  i64 size = kind_ == MetricKind::dense ? i64{dim()} * dim() : dim() + i64{rank_} * (dim() + 1);
  if (kind_ == MetricKind::curved) {
    fields.require(!has_periodic_ && dim() <= most_curved_parameters && is_curve(factors_, dim()));
    size = std::ssize(factors_);
  }
  factor_stride_ = std::ssize(factors_) == size ? 0 : static_cast<int>(size);
  fields.require(count_ > 0 && rank_ >= 0 && (rank_ == 0 || kind_ == MetricKind::low_rank) &&
                 (factor_stride_ == 0 || std::ssize(factors_) == size * count_));
}

void NutsChains::set_metric(int chain, const Metric& metric) {
  std::ranges::copy(metric.factor, factors_.begin() + i64{chain} * factor_stride_);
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
                       sink,
                       log_likes_.data(),
                       kind_ == MetricKind::curved});
  iteration_ += iterations;
  return tallies_;
}

}  // namespace tercet
