#include "host/samplers/hamiltonian/chains.hpp"

#include "host/samplers/hamiltonian/curved_metric.hpp"

namespace tercet {
namespace {

constexpr int most_lone_chains = 512;

// From 128 to 256 superchains, or as near as divides the chains.
int chains_per_superchain(const Settings& settings, int chains) {
  if (settings.classic || chains <= most_lone_chains) return 1;
  for (int superchains = 128; superchains <= most_lone_chains; ++superchains) {
    if (chains % superchains == 0) return chains / superchains;
  }
  return 1;
}

}  // namespace

HamiltonianChains::HamiltonianChains(RunContext& context, int full_count)
    : context_(context),
      device_(context.device()),
      full_count_(full_count),
      per_superchain_(chains_per_superchain(context.settings, full_count)),
      step_sizes_(full_count / per_superchain_) {
  for (const Parameter& parameter : context.target.parameters)
    has_periodic_ |= parameter.prior.periodic;
}

void HamiltonianChains::start() {
  const Evaluations starts = context_.starting_points(Space::unconstrained, count());
  std::vector<double> states;
  for (int chain = 0; chain < count(); ++chain) {
    states.insert(states.end(), starts.point(chain), starts.point(chain + 1));
    states.insert(states.end(), starts.extras_of(chain), starts.extras_of(chain + 1));
    states.push_back(starts.log_density(chain));
  }
  states_.assign(states);
  log_likes_.assign(starts.log_like);
}

void HamiltonianChains::spread_into_superchains() {
  const int copies = full_count_ / count();
  if (copies == 1) return;
  for (Buffer<double>* rows : {&states_, &log_likes_}) {
    Buffer<double> spread(device_, rows->size() * copies);
    device_.for_each(spread.size(), CopyRows{rows->data(), spread.data(),
                                             static_cast<int>(rows->size() / count()), copies});
    *rows = std::move(spread);
  }
  step_sizes_.assign(full_count_, double{step_sizes_[0]});
  // Only a run that is cut short still has a metric for each.
  if (factor_stride_ > 0) factors_.resize(std::exchange(factor_stride_, 0));
}

void HamiltonianChains::serialize(Fields& fields) {
  fields("step_size", step_sizes_);
  const int size = HamiltonianJob::state_size(dim());
  std::vector<double> states =
      fields.restores() ? std::vector<double>(i64{count()} * size) : states_.download();
  std::vector<double> log_likes =
      fields.restores() ? std::vector<double>(count()) : log_likes_.download();
  for (int chain = 0; chain < count(); ++chain) {
    double* state = &states[i64{chain} * size];
    fields("position", std::span(state, dim()));
    fields("gradient", std::span(state + dim(), dim()));
    fields("log_density", state[2 * dim()]);
  }
  fields("log_like", std::span(log_likes));
  fields("iteration", iteration_);
  fields("metric", kind_, metric_names);
  fields("metric_rank", rank_);
  fields("metric_factors", factors_);
  if (fields.has("full_count")) {
    fields("full_count", full_count_);
    fields("chains_per_superchain", per_superchain_);
    fields("steps_per_draw", steps_per_draw_);
    fields("hmc_spread", spread_);
    fields("hmc_length", search_);
  } else {
    full_count_ = count();
    per_superchain_ = 1;
  }
  if (!fields.restores()) return;

  i64 factor_size =
      kind_ == MetricKind::dense ? i64{dim()} * dim() : dim() + i64{rank_} * (dim() + 1);
  if (kind_ == MetricKind::curved) {
    fields.require(!has_periodic_ && dim() <= most_curved_parameters && is_curve(factors_, dim()));
    factor_size = std::ssize(factors_);
  }
  factor_stride_ = std::ssize(factors_) == factor_size ? 0 : static_cast<int>(factor_size);
  fields.require(count() > 0 && rank_ >= 0 && (rank_ == 0 || kind_ == MetricKind::low_rank) &&
                 (factor_stride_ == 0 || std::ssize(factors_) == factor_size * count()));
  fields.require(steps_per_draw_ >= 0 && per_superchain_ > 0 &&
                 full_count_ <= max_stored_values / dim() && full_count_ % per_superchain_ == 0 &&
                 (count() == full_count_ || count() == full_count_ / per_superchain_));
  fields.require(!is_hmc() || (std::ssize(spread_) == 2 * dim() && kind_ != MetricKind::curved));
  states_.assign(states);
  log_likes_.assign(log_likes);
  device_factors_.assign(factors_);
}

std::vector<double> HamiltonianChains::log_densities() const {
  std::vector<double> values(count());
  device_.copy(Direction::download,
               {values.data(), states_.data() + 2 * dim(), sizeof(double), values.size(),
                sizeof(double), sizeof(double) * HamiltonianJob::state_size(dim())});
  return values;
}

void HamiltonianChains::replace_metrics(std::span<const std::optional<Metric>> metrics) {
  for (i64 chain = 0; const std::optional<Metric>& metric : metrics) {
    if (metric) std::ranges::copy(metric->factor, factors_.begin() + chain * factor_stride_);
    ++chain;
  }
  device_factors_.assign(factors_);
}

void HamiltonianChains::set_metrics(std::span<const Metric> metrics) {
  kind_ = metrics.front().kind;
  rank_ = metrics.front().rank;
  factor_stride_ = metrics.size() > 1 ? static_cast<int>(metrics.front().factor.size()) : 0;
  factors_.clear();
  for (const Metric& metric : metrics) {
    factors_.insert(factors_.end(), metric.factor.begin(), metric.factor.end());
  }
  device_factors_.assign(factors_);
}

void HamiltonianChains::use_hmc(std::vector<double> spread) {
  spread_ = std::move(spread);
  // Where the metric makes the posterior a standard normal, ChEES is greatest near this length.
  const double log_length = std::log(2.25);
  search_ = {log_length, log_length};
}

HamiltonianJob HamiltonianChains::common_job(int iterations, TrajectoryRule rule) {
  tallies_.reset(count());
  HamiltonianJob job = {};
  job.workers = count();
  job.dim = dim();
  job.expected_steps = static_cast<int>(std::min(1e9, iterations * steps_per_draw_));
  job.seed = context_.settings.seed;
  job.priors = context_.priors();
  job.first_iteration = iteration_;
  job.iterations = iterations;
  job.max_depth = rule.max_depth;
  job.states = states_.data();
  job.log_likes = log_likes_.data();
  job.factors = device_factors_.data();
  job.factor_stride = factor_stride_;
  job.dense = kind_ == MetricKind::dense;
  job.rank = rank_;
  job.tallies = tallies_.data();
  return job;
}

AnyJob HamiltonianChains::job(HamiltonianJob common, TrajectoryRule rule, const double* length,
                              const double* spread) const {
  if (is_hmc()) return HmcJob{common, length, spread};
  // A launch lasts as long as its deepest trees.
  common.expected_steps +=
      static_cast<int>(std::min(1e9, 3 * steps_per_draw_ * std::sqrt(common.iterations)));
  return NutsJob{common, rule.descending, has_periodic_, kind_ == MetricKind::curved};
}

ChainTally HamiltonianChains::advance(int iterations, TrajectoryRule rule, const DrawSink& sink) {
  const bool is_shared = std::ranges::count(step_sizes_, step_sizes_[0]) == count();
  Mirror<double> step_sizes(device_, std::span(step_sizes_).first(is_shared ? 1 : count()));
  double frozen_length = trajectory_length();
  Mirror<double> length(device_, std::span(&frozen_length, is_hmc() ? 1 : 0));
  HamiltonianJob common = common_job(iterations, rule);
  common.step_sizes = step_sizes.data();
  common.step_stride = is_shared ? 0 : 1;
  common.sink = sink;
  context_.run(job(common, rule, length.data(), nullptr));
  iteration_ += iterations;

  const std::vector<double> sums = reduce(device_, 1, count(), TallySums{{}, tallies_.data()});
  steps_per_draw_ = sums[TallySums::gradients] / count() / iterations;
  return {sums[TallySums::acceptance], static_cast<i64>(sums[TallySums::gradients]),
          static_cast<i64>(sums[TallySums::divergences]),
          static_cast<i64>(sums[TallySums::depth_limit_hits])};
}

void HamiltonianChains::adapt(int iterations, TrajectoryRule rule, std::span<DualAveraging> steps,
                              Window& window) {
  const auto pools = static_cast<int>(steps.size());
  for (int pool = 0; pool < pools; ++pool) step_sizes_[pool] = steps[pool].trial_step();
  const bool searches = is_hmc() && !rule.keeps_length;
  double trial_length = searches ? std::exp(search_.log_length) : trajectory_length();
  WindowProgress state = {static_cast<u32>(window.done), window.gradient_calls, search_};
  Mirror<double> step_sizes(device_, std::span(step_sizes_).first(pools));
  Mirror<double> length(device_, std::span(&trial_length, is_hmc() ? 1 : 0));
  Mirror<double> spread(device_, spread_);
  Mirror<DualAveraging> averages(device_, steps);
  Mirror<WindowProgress> progress(device_, std::span(&state, 1));

  HamiltonianJob common = common_job(1, rule);
  common.step_sizes = step_sizes.data();
  common.step_stride = pools > 1 ? 1 : 0;
  common.first_iteration = iteration_ - window.done;
  common.round = &progress.data()->done;
  context_.repeat(job(common, rule, length.data(), spread.data()), iterations, [&] {
    device_.reduce(1, count(), TallySums{{}, tallies_.data()}, tally_sums_.data());
    device_.for_each(
        window.chains,
        RecordWindow{states_.data(), progress.data(), count() / window.chains, dim(),
                     window.iterations, window.positions.data(), window.gradients.data()},
        dim());
    device_.for_each(
        pools, AdaptPool{tallies_.data(), tally_sums_.data(), count(), pools == 1, averages.data(),
                         step_sizes.data(), progress.data(), searches ? length.data() : nullptr,
                         rule.max_depth, common.first_iteration});
  });
  iteration_ += iterations;
  averages.fetch();
  progress.fetch();
  steps_per_draw_ = (state.gradient_calls - window.gradient_calls) / count() / iterations;
  window.done = static_cast<int>(state.done);
  window.gradient_calls = state.gradient_calls;
  search_ = state.search;
}

}  // namespace tercet
