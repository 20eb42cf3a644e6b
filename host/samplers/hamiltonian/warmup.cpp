#include "host/samplers/hamiltonian/warmup.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "host/base/input_error.hpp"
#include "host/base/memory.hpp"
#include "host/samplers/hamiltonian/curved_metric.hpp"

namespace tercet {
namespace {

constexpr int classic_warmup = 1000;
constexpr double classic_anchor_factor = 10;
constexpr int pooled_warmup = 120;
// Long trajectories are wasted while the metric is still far off.
constexpr int approach_depth = 6;
constexpr int most_approach_windows = 100;
// Its estimate costs the cube of this.
constexpr int most_dense_parameters = 1000;
constexpr int most_plain_parameters = 30;
// The trials are noisy, and in a near tie the simpler metric diverges less.
constexpr double clear_win = 1.2;
// Near the best step size for a posterior that the metric has made round.
constexpr double whitened_step = 0.5;
// Gradients for an effective draw. A normal posterior takes about 5, and no curve would help it.
constexpr double least_cost_to_curve = 15;
constexpr int fewest_draws_to_curve = 500;
// Lengths of windows, in fifteenths of the planned warm-up.
constexpr int hmc_units = 8;
constexpr int hmc_trial_units = 3;
constexpr int spreading_units = 8;
// HMC's trial may take this share of the draws that NUTS would still need.
constexpr double most_trial_share = 0.12;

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

int planned_iterations(const Settings& settings, int chains) {
  // Few chains need more draws for the same estimates.
  return settings.warmup.value_or(settings.classic ? classic_warmup
                                                   : pooled_warmup * std::clamp(32 / chains, 1, 8));
}

}  // namespace

Warmup::Warmup(RunContext& context, HamiltonianChains& chains, int max_depth, Sampler sampler)
    : context_(context),
      chains_(chains),
      max_depth_(max_depth),
      sampler_(sampler),
      target_accept_(context.settings.target_accept.value_or(first_target_accept(context))),
      planned_iterations_(planned_iterations(context.settings, chains.count())),
      window_(context.device(), chains.count(), 0, chains.dim()) {
  // The longest window's positions and gradients, with the copies that a metric's estimate and a
  // checkpoint make.
  require_memory(6.0 * sizeof(double) * chains.count() * chains.dim() * planned_iterations_ / 2,
                 "the warm-up", "Lower --chains or --warmup.");
  if (context.settings.metric == MetricKind::curved && !can_curve()) {
    throw InputError(fmt::format(
        "--metric curved is for 2 to {} parameters, none of them periodic, under NUTS. Leave out "
        "--metric.",
        most_curved_parameters));
  }
  if (context.settings.metric != MetricKind::dense) return;
  // An estimate takes about ten matrices, and classic chains each keep one, with copies.
  const double matrices = 10 + (context.settings.classic ? 3.0 * chains.count() : 0);
  require_memory(matrices * sizeof(double) * chains.dim() * chains.dim(), "a dense metric",
                 "Use --metric low-rank.");
}

void Warmup::serialize(Fields& fields) {
  constexpr std::array<std::string_view, 13> phase_names = {
      "start",       "opening",      "doubling",     "approach", "settling",
      "first_trial", "second_trial", "curved_trial", "closing",  "hmc_tuning",
      "hmc_trial",   "spreading",    "done"};
  fields("phase", phase_, phase_names);
  fields("target_accept", target_accept_);
  fields("planned_iterations", planned_iterations_);
  fields("step_adaptation", steps_);
  fields("window_iterations", window_.iterations);
  fields("window_done", window_.done);
  fields("window_gradient_calls", window_.gradient_calls);
  fields("window_positions", window_.positions);
  fields("window_gradients", window_.gradients);
  fields("earlier_log_density", earlier_log_density_);
  fields("first_efficiency", rival_efficiency_);
  if (phase_ == Phase::curved_trial || is_curved())
    fields("straight_metric", straight_kind_, metric_names);
  fields("gradients_per_draw", gradients_per_draw_);
  if (fields.has("sampler")) {
    constexpr std::array<std::string_view, 3> names = {"auto", "nuts", "hmc"};
    auto index = std::ranges::find(names, sampler_.name) - names.begin();
    fields("sampler", index, names);
    sampler_ = {names[index]};
    fields("nuts_cost", nuts_cost_);
    fields("nuts_step", nuts_step_);
  } else {
    sampler_ = Sampler::nuts;
  }
  const int count = chains_.count();
  window_.chains = chains_.full_count() / chains_.per_superchain();
  fields.require(window_.done >= 0 && window_.done <= window_.iterations &&
                 window_.positions.size() == window_.gradients.size() &&
                 window_.positions.size() == whole_window().draws() * chains_.dim() &&
                 (steps_.size() == 1 || std::ssize(steps_) == count) &&
                 (phase_ != Phase::approach || std::ssize(earlier_log_density_) == count));
}

void Warmup::run() {
  if (phase_ == Phase::start) chains_.start();
  while (phase_ != Phase::done) {
    if ((phase_ != Phase::start && !fill_window()) || phase_ == Phase::spreading) {
      finish();
    } else if (phase_ == Phase::closing) {
      end_closing();
    } else if (phase_ == Phase::hmc_tuning) {
      open_window(Phase::hmc_trial, hmc_trial_units * pooled_unit());
    } else if (phase_ == Phase::hmc_trial) {
      end_hmc_trial();
    } else {
      context_.settings.classic ? next_classic_window() : next_pooled_window();
    }
  }
}

void Warmup::open_window(Phase phase, int iterations) {
  phase_ = phase;
  window_ = Window(context_.device(), window_.chains, iterations, chains_.dim());
}

void Warmup::finish() {
  chains_.spread_into_superchains();
  if (std::ssize(steps_) != chains_.count()) steps_.resize(1);
  open_window(Phase::done, 0);
}

void Warmup::restart_steps(int pools, double anchor_factor) {
  steps_.clear();
  for (const double step : chains_.step_sizes().first(pools)) {
    steps_.push_back(DualAveraging::from(step, anchor_factor * step, target_accept_));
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

bool Warmup::fill_window() {
  const int count = chains_.count();
  const bool is_early = phase_ == Phase::approach || phase_ == Phase::settling;
  const TrajectoryRule rule = {is_early ? std::min(approach_depth, max_depth_) : max_depth_,
                               phase_ == Phase::approach, phase_ == Phase::hmc_trial};
  while (window_.done < window_.iterations && !context_.limit_reached()) {
    // Looking after every draw costs a CPU nothing, but makes a GPU wait.
    const double draws = context_.backend.calls_per_launch().value_or(0) /
                         (count * std::max(8.0, gradients_per_draw_));
    chains_.adapt(static_cast<int>(std::clamp<double>(
                      draws, 1, std::min(64, window_.iterations - window_.done))),
                  rule, steps_, window_);
    gradients_per_draw_ = window_.gradient_calls / window_.done / count;
    context_.report("warm-up",
                    static_cast<double>(chains_.iterations_done()) / planned_iterations_);
  }
  freeze_steps();
  return window_.done == window_.iterations;
}

// The windows of Stan's reference manual: 75 draws, then 25, 50, 100 and so on, then 50.
void Warmup::next_classic_window() {
  const int total = planned_iterations_;
  const bool is_short = total < 150;
  const int closing = is_short ? total / 10 : 50;
  const int count = chains_.count();
  if (phase_ == Phase::start) {
    chains_.set_metrics(std::vector{first_metric(context_)});
    std::ranges::fill(chains_.step_sizes(), 1.0);
    restart_steps(count, classic_anchor_factor);
    return open_window(Phase::opening, is_short ? total * 15 / 100 : 75);
  }
  const int left = total - closing - chains_.iterations_done();
  int length = is_short ? left : 25;
  if (phase_ == Phase::doubling) {
    std::vector<Metric> metrics;
    metrics.reserve(count);
    for (int chain = 0; chain < count; ++chain) {
      metrics.push_back(classic_metric(whole_window().of_chain(chain),
                                       context_.settings.metric.value_or(MetricKind::diagonal)));
    }
    chains_.set_metrics(metrics);
    restart_steps(count, classic_anchor_factor);
    length = 2 * window_.iterations;
  }
  if (left <= 0) return open_window(Phase::closing, closing);
  open_window(Phase::doubling, left < 3 * length ? left : length);
}

// Far from the posterior, curvature differs so much that no shared tuning suits all chains.
void Warmup::approach_posterior() {
  const int count = chains_.count();
  // In equilibrium the log density has the sd sqrt(dim / 2).
  const double ordinary_gain = 10 + 4 * std::sqrt(chains_.dim());
  bool arriving = false;
  if (phase_ == Phase::start) {
    chains_.set_metrics(std::vector(count, first_metric(context_)));
    std::ranges::fill(chains_.step_sizes(), whitened_step);
  }
  const std::vector<double> log_densities = chains_.log_densities();
  if (phase_ == Phase::approach) {
    const std::vector<std::optional<Metric>> metrics = metrics_of_chains(whole_window());
    chains_.replace_metrics(metrics);
    for (int chain = 0; chain < count; ++chain) {
      if (metrics[chain]) chains_.step_sizes()[chain] = whitened_step;
      arriving |=
          !metrics[chain] || log_densities[chain] > earlier_log_density_[chain] + ordinary_gain;
    }
  }
  restart_steps(count, 1);
  earlier_log_density_ = log_densities;
  const int done = chains_.iterations_done() / pooled_unit();
  if (done < 3 || (!context_.settings.warmup && arriving && done < most_approach_windows)) {
    open_window(Phase::approach, pooled_unit());
  } else {
    open_window(Phase::settling, 2 * pooled_unit());
  }
}

void Warmup::try_metric(Phase phase, MetricKind kind, int iterations) {
  std::optional<Metric> metric = kind == MetricKind::curved
                                     ? curved_metric(whole_window(), chains_.curve())
                                     : metric_from_gradients(whole_window(), kind);
  if (metric && metric->nearly_diagonal && !context_.settings.metric)
    metric = metric_from_gradients(whole_window(), MetricKind::diagonal);
  if (metric) chains_.set_metrics({&*metric, 1});
  restart_steps_at(whitened_step, 1);
  open_window(phase, iterations);
}

void Warmup::close_with(MetricKind kind, int units_spent) {
  int iterations = std::max(2, planned_iterations_ - units_spent * pooled_unit());
  if (sampler_ == Sampler::hmc) {
    chains_.use_hmc(moments_of(whole_window()).spread);
    if (!context_.settings.warmup) iterations = hmc_units * pooled_unit();
  }
  try_metric(Phase::closing, kind, iterations);
}

void Warmup::end_closing() {
  const Settings& settings = context_.settings;
  // A posterior that a curve suits is too bent for one trajectory length.
  if (std::exchange(sampler_, chains_.is_hmc() ? sampler_ : Sampler::nuts) != Sampler::automatic ||
      is_curved()) {
    return spread_or_finish();
  }
  WindowMoments moments = moments_of(whole_window());
  const int trial = (hmc_units + hmc_trial_units) * pooled_unit();
  if (!(1.0 * trial * chains_.count() <
        most_trial_share * settings.ess_target() / moments.mixing_rate)) {
    return spread_or_finish();
  }
  nuts_cost_ = window_cost(moments);
  nuts_step_ = chains_.step_sizes()[0];
  chains_.use_hmc(std::move(moments.spread));
  restart_steps(1, 1);
  open_window(Phase::hmc_tuning, hmc_units * pooled_unit());
}

// A near tie goes to NUTS, which copes better with whatever warm-up has not yet met.
void Warmup::end_hmc_trial() {
  if (!(clear_win * window_cost(moments_of(whole_window())) < nuts_cost_)) {
    chains_.use_nuts();
    restart_steps_at(nuts_step_, 1);
  }
  spread_or_finish();
}

void Warmup::spread_or_finish() {
  if (chains_.count() == chains_.full_count()) return finish();
  chains_.spread_into_superchains();
  restart_steps(1, 1);
  open_window(Phase::spreading, spreading_units * pooled_unit());
}

bool Warmup::can_curve() const {
  return chains_.dim() >= 2 && chains_.dim() <= most_curved_parameters && !chains_.has_periodic() &&
         sampler_ != Sampler::hmc;
}

double Warmup::work_per_gradient() const {
  // The metric is applied twice, and a dense one does not stay in the cache.
  const double dim = chains_.dim();
  double metric_work = 4 * dim * chains_.metric_rank();
  if (chains_.metric_kind() == MetricKind::dense) metric_work = 2 * dim * dim;
  if (chains_.metric_kind() == MetricKind::curved) metric_work = 200 * dim;
  // HMC's steps run in SIMD lanes or in registers, as NUTS's cannot.
  if (chains_.is_hmc()) return 200 + 80 * dim + context_.target.data_size + metric_work / 2;
  return 1000 + 200 * dim + context_.target.data_size + metric_work;
}

double Warmup::window_efficiency(const WindowMoments& moments) const {
  return moments.mixing_rate / (window_.gradient_calls * work_per_gradient());
}

double Warmup::window_cost(const WindowMoments& moments) const {
  const Target& target = context_.target;
  // Mostly a draw's diagnostics, which a GPU does far faster beside its steps than a CPU does.
  const double work_per_draw =
      (context_.device().is_host() ? 1500.0 : 100.0) * target.values_per_draw();
  const double work = work_per_gradient() - target.data_size + target.operations;
  return (gradients_per_draw_ * work + work_per_draw) / moments.mixing_rate;
}

bool Warmup::is_worth_curving(double cost) const {
  const Settings& settings = context_.settings;
  // A curve may be wrong in the tails, so the run must be free to drop it.
  if (settings.metric || settings.target_accept || settings.draws || !can_curve()) return false;
  const double fitting_work = 1e5 * std::pow(chains_.dim(), 4);
  return cost > least_cost_to_curve &&
         chains_.count() * window_.iterations >= fewest_draws_to_curve &&
         settings.ess_target() * cost * work_per_gradient() > 2 * fitting_work;
}

void Warmup::next_pooled_window() {
  if (phase_ == Phase::start || phase_ == Phase::approach) return approach_posterior();
  const Settings& settings = context_.settings;
  const int unit = pooled_unit();
  const bool must_curve = settings.metric == MetricKind::curved;
  if (phase_ == Phase::curved_trial) {
    const bool wins = must_curve || (is_curved() && window_efficiency(moments_of(whole_window())) >
                                                        clear_win * rival_efficiency_);
    // Unless its length was given, the warm-up grows by this trial.
    return close_with(wins ? MetricKind::curved : straight_kind_, settings.warmup ? 14 : 11);
  }

  // Of two metrics, the more efficient wins. A dense one needs more draws than dimensions, and
  // with many dimensions a low-rank one does all that a diagonal one can.
  const int dim = chains_.dim();
  const bool dense_is_feasible =
      1.4 * dim <= 3 * unit * chains_.count() && dim <= most_dense_parameters;
  const std::optional<MetricKind> named = must_curve ? std::nullopt : settings.metric;
  const MetricKind first_kind =
      named.value_or(dense_is_feasible && dim > 100 ? MetricKind::low_rank : MetricKind::diagonal);
  const MetricKind second_kind =
      named.value_or(dense_is_feasible ? MetricKind::dense : MetricKind::low_rank);
  if (phase_ == Phase::settling) {
    // For a small normal posterior a dense metric is exact and cheap, so it needs no rival.
    const bool is_plain =
        !settings.warmup && dim <= most_plain_parameters && looks_normal(whole_window());
    return is_plain ? try_metric(Phase::second_trial, second_kind, 3 * unit)
                    : try_metric(Phase::first_trial, first_kind, 3 * unit);
  }
  const WindowMoments moments = moments_of(whole_window());
  const double efficiency = window_efficiency(moments);
  if (phase_ == Phase::first_trial) {
    rival_efficiency_ = efficiency;
    return try_metric(Phase::second_trial, second_kind, 3 * unit);
  }
  straight_kind_ = efficiency > clear_win * rival_efficiency_ ? second_kind : first_kind;
  rival_efficiency_ = std::max(rival_efficiency_, efficiency);
  const double least_cost =
      gradients_per_draw_ / moments.mixing_rate * efficiency / rival_efficiency_;
  if (must_curve || is_worth_curving(least_cost))
    return try_metric(Phase::curved_trial, MetricKind::curved, 3 * unit);
  close_with(straight_kind_, 11);
}

void Warmup::drop_curve(double target_accept) {
  target_accept_ = target_accept;
  // A trial that it cannot win gives the draws for a straight metric.
  rival_efficiency_ = infinity();
  restart_steps(1, 1);
  open_window(Phase::curved_trial, 3 * pooled_unit());
}

void Warmup::drop_hmc(double target_accept) {
  chains_.use_nuts();
  retarget(target_accept);
}

void Warmup::retarget(double target_accept) {
  // The rejection rate goes as the square of the step size.
  const double shrink = std::sqrt((1 - target_accept) / (1 - target_accept_));
  target_accept_ = target_accept;
  restart_steps_at(shrink * chains_.step_sizes()[0], 1);
  if (!is_curved()) return open_window(Phase::closing, planned_iterations_ / 4);
  // The shorter steps reach farther into the tails, so the curve is fitted again.
  rival_efficiency_ = 0;
  open_window(Phase::curved_trial, planned_iterations_);
}

}  // namespace tercet
