#include "host/samplers/nuts/warmup.hpp"

#include <algorithm>
#include <cmath>

namespace tercet {
namespace {

constexpr int classic_warmup = 1000;
constexpr int pooled_warmup = 120;
// Long trajectories are wasted while the metric is still far off.
constexpr int approach_depth = 6;
constexpr int most_approach_windows = 100;
// Its estimate costs the cube of this.
constexpr int most_dense_parameters = 1000;
// The trials are noisy, and in a near tie the simpler metric diverges less.
constexpr double clear_win = 1.2;
// Near the best step size for a posterior that the metric has made round.
constexpr double whitened_step = 0.5;

// Hierarchical models nearly always need more, and raising it later costs the draws so far.
double first_target_accept(const RunContext& context) {
  const bool hierarchical = std::ranges::any_of(
      context.target.parameters,
      [](const Parameter& each) { return each.hidden && each.prior.kind != PriorKind::uniform; });
  return hierarchical && !context.settings.classic ? 0.9 : 0.8;
}

// A chain that starts in a chosen mode must not leave it with its first, untuned steps.
Metric first_metric(const RunContext& context) {
  Metric metric = Metric::unit(context.dim());
  const std::optional<StartingMode>& mode = context.settings.start;
  for (int i = 0; mode && i < context.dim(); ++i) {
    const Prior& prior = context.target.parameters[i].prior;
    const double natural = prior.natural(mode->center[i]);
    const double slope = prior.from_unconstrained(prior.to_unconstrained(natural)).natural_slope;
    metric.factor[i] = mode->sd[i] / std::abs(prior.logarithmic ? slope * mode->center[i] : slope);
  }
  return metric;
}

}  // namespace

WindowView Warmup::Window::of_chain(int chain) const {
  const i64 offset = i64{chain} * all.iterations * all.dim;
  return {all.positions + offset, all.gradients + offset, 1, all.iterations, all.dim};
}

Warmup::Warmup(RunContext& context, NutsChains& chains)
    : context_(context),
      chains_(chains),
      target_accept_(context.settings.target_accept.value_or(first_target_accept(context))),
      rule_{context.settings.max_depth.value_or(default_max_depth)},
      first_metric_(first_metric(context)) {
  chains.set_metrics({&first_metric_, 1});
}

void Warmup::restart_steps(int pools, double anchor_factor) {
  steps_.clear();
  for (const double step : chains_.step_sizes().first(pools)) {
    steps_.emplace_back(step, anchor_factor * step, target_accept_);
  }
}

void Warmup::restart_steps_at(double step, int pools) {
  std::ranges::fill(chains_.step_sizes(), step);
  restart_steps(pools, 1);
}

void Warmup::freeze_steps() {
  for (int chain = 0; chain < chains_.count(); ++chain) {
    chains_.step_sizes()[chain] = steps_[chain % steps_.size()].final_step();
  }
}

Warmup::Window Warmup::adapt(int iterations, TrajectoryRule rule) {
  const int count = chains_.count();
  const int dim = chains_.dim();
  const auto pools = static_cast<int>(steps_.size());
  Window window;
  window.positions.resize(i64{count} * iterations * dim);
  window.gradients.resize(window.positions.size());
  window.all = {window.positions.data(), window.gradients.data(), count, iterations, dim};

  for (int iteration = 0; iteration < iterations && !context_.limit_reached(); ++iteration) {
    for (int chain = 0; chain < count; ++chain) {
      chains_.step_sizes()[chain] =
          chain < pools ? steps_[chain].trial_step() : chains_.step_sizes()[0];
    }
    const std::span<const NutsTally> tallies = chains_.advance(1, rule);
    std::vector<double> acceptance(pools);
    for (int chain = 0; chain < count; ++chain) {
      acceptance[chain % pools] += tallies[chain].acceptance * pools / count;
      window.gradient_calls += tallies[chain].gradients;
      const i64 at = (i64{chain} * iterations + iteration) * dim;
      std::copy_n(chains_.position(chain), dim, &window.positions[at]);
      std::copy_n(chains_.gradient(chain), dim, &window.gradients[at]);
    }
    for (int pool = 0; pool < pools; ++pool) steps_[pool].update(acceptance[pool]);
    context_.report("warm-up",
                    static_cast<double>(chains_.iterations_done()) / planned_iterations_);
  }
  freeze_steps();
  return window;
}

// The windows of Stan's reference manual: 75 draws, then 25, 50, 100 and so on, then 50.
void Warmup::run_classic() {
  const int total = planned_iterations_ = context_.settings.warmup.value_or(classic_warmup);
  const bool is_short = total < 150;
  const int opening = is_short ? total * 15 / 100 : 75;
  const int closing = is_short ? total / 10 : 50;
  const int count = chains_.count();
  constexpr double anchor_factor = 10;

  std::ranges::fill(chains_.step_sizes(), 1.0);
  restart_steps(count, anchor_factor);
  adapt(opening, rule_);
  int left = total - opening - closing;
  for (int length = is_short ? left : 25; left > 0; length *= 2) {
    if (left < 3 * length) length = left;
    const Window window = adapt(length, rule_);
    left -= length;
    std::vector<Metric> metrics;
    metrics.reserve(count);
    for (int chain = 0; chain < count; ++chain) {
      metrics.push_back(classic_metric(window.of_chain(chain),
                                       context_.settings.metric.value_or(MetricKind::diagonal)));
    }
    chains_.set_metrics(metrics);
    restart_steps(count, anchor_factor);
  }
  adapt(closing, rule_);
}

// Far from the posterior, curvature differs so much that no shared tuning suits all chains.
void Warmup::approach_posterior(int window_length, bool may_extend) {
  const int count = chains_.count();
  // In equilibrium the log density has the sd sqrt(dim / 2).
  const double ordinary_gain = 10 + 4 * std::sqrt(chains_.dim());
  std::vector<Metric> metrics(count, first_metric_);
  std::vector<double> log_density(count);
  restart_steps_at(whitened_step, count);
  bool arriving = true;
  for (int done = 0; done < 3 || (may_extend && arriving && done < most_approach_windows); ++done) {
    for (int chain = 0; chain < count; ++chain) log_density[chain] = chains_.log_density(chain);
    const Window window = adapt(window_length, {std::min(approach_depth, rule_.max_depth), true});
    arriving = false;
    for (int chain = 0; chain < count; ++chain) {
      const auto metric = metric_from_gradients(window.of_chain(chain), MetricKind::diagonal);
      if (metric) {
        metrics[chain] = *metric;
        chains_.step_sizes()[chain] = whitened_step;
      }
      arriving |= !metric || chains_.log_density(chain) > log_density[chain] + ordinary_gain;
    }
    chains_.set_metrics(metrics);
    restart_steps(count, 1);
  }
}

Warmup::Window Warmup::try_metric(const Window& source, MetricKind kind, int iterations) {
  std::optional<Metric> metric = metric_from_gradients(source.all, kind);
  if (metric && metric->nearly_diagonal && !context_.settings.metric)
    metric = metric_from_gradients(source.all, MetricKind::diagonal);
  if (metric) chains_.set_metrics({&*metric, 1});
  restart_steps_at(whitened_step, 1);
  Window window = adapt(iterations, rule_);
  // In multiply-adds. The metric is applied twice, and a dense one does not stay in the cache.
  const double dim = chains_.dim();
  const double metric_work =
      chains_.metric_kind() == MetricKind::dense ? 2 * dim * dim : 4 * dim * chains_.metric_rank();
  const double work = 1000 + 200 * dim + context_.target.data_size + metric_work;
  window.efficiency = mixing_rate(window.all) / (window.gradient_calls * work);
  return window;
}

void Warmup::run_pooled() {
  const Settings& settings = context_.settings;
  // Few chains need more draws for the same estimates.
  const int total = planned_iterations_ =
      settings.warmup.value_or(pooled_warmup * std::clamp(32 / chains_.count(), 1, 8));
  const int unit = std::max(2, total / 15);
  approach_posterior(unit, !settings.warmup);
  const Window settled = adapt(2 * unit, {std::min(approach_depth, rule_.max_depth)});

  // Of two metrics, the more efficient wins. A dense one needs more draws than dimensions, and
  // with many dimensions a low-rank one does all that a diagonal one can.
  const int dim = chains_.dim();
  const bool dense_is_feasible =
      1.4 * dim <= 3 * unit * chains_.count() && dim <= most_dense_parameters;
  const MetricKind first_kind = settings.metric.value_or(
      dense_is_feasible && dim > 100 ? MetricKind::low_rank : MetricKind::diagonal);
  const MetricKind second_kind =
      settings.metric.value_or(dense_is_feasible ? MetricKind::dense : MetricKind::low_rank);
  const Window first = try_metric(settled, first_kind, 3 * unit);
  const Window second = try_metric(first, second_kind, 3 * unit);
  const MetricKind kind =
      second.efficiency > clear_win * first.efficiency ? second_kind : first_kind;
  try_metric(second, kind, std::max(2, total - 11 * unit));
}

void Warmup::retarget(double target_accept) {
  // The rejection rate goes as the square of the step size.
  const double shrink = std::sqrt((1 - target_accept) / (1 - target_accept_));
  target_accept_ = target_accept;
  restart_steps_at(shrink * chains_.step_sizes()[0], 1);
  adapt(planned_iterations_ / 4, rule_);
}

}  // namespace tercet
