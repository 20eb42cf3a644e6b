#include "host/samplers/hamiltonian/warmup.hpp"

#include <array>
#include <cmath>
#include <numeric>

#include "host/base/memory.hpp"

namespace tercet {
namespace {

// Windows are measured in fifteenths of the planned warm-up: 8 draws of each chain, by default.
constexpr int units_per_warmup = 15;
constexpr int least_approach_units = 3;   // The last of them gives the first shared metric.
constexpr int most_approach_units = 100;  // A chain on an improper posterior never arrives.
constexpr int patient_units = 6;  // After so many, chains far below the others are not awaited.
constexpr int trial_units = 3;    // Enough draws to fit a metric, or to measure a cost.
constexpr int closing_units = 4;  // The mean acceptance of many chains tunes a step size quickly.
constexpr int hmc_tuning_units = 8;  // Twelve batches of the search for the trajectory length.
constexpr int spreading_units = 8;   // Nested R-hat needs the copies to forget their common start.

// Long trajectories are wasted while the metric is still far off.
constexpr int approach_depth = 6;
// Near the best step size for a posterior that the metric has made a standard normal.
constexpr double whitened_step = 0.5;
// A trial's cost is noisy, and in a near tie NUTS with a linear metric diverges least.
constexpr double clear_win = 1.2;
// A normal posterior takes about 5 gradients for an effective draw, and no curve would help it.
constexpr double least_gradients_to_curve = 15;
constexpr int fewest_draws_to_curve = 500;  // From fewer, its terms would be chosen by noise.
// HMC's trial may take this share of the draws that NUTS would still need.
constexpr double most_trial_share = 0.12;

// Stan's reference manual has 75 draws, then windows of 25, 50, 100 and so on, then 50 draws. A
// warm-up too short for those is divided 15 : 75 : 10. Each window starts dual averaging anew,
// anchored at ten times the step size.
constexpr int stan_initial = 75;
constexpr int stan_first_window = 25;
constexpr int stan_closing = 50;
constexpr int stan_shortest = stan_initial + stan_first_window + stan_closing;
constexpr double stan_anchor_factor = 10;

// Chains that start in a chosen mode take its scales, so that their first steps do not leave it.
Metric first_metric(const RunContext& context, int chains) {
  Metric metric = {.factor = std::vector(i64{chains} * context.dim(), 1.0)};
  const std::optional<StartingMode>& mode = context.settings.start;
  for (std::size_t k = 0; mode && k < metric.factor.size(); ++k) {
    const std::size_t i = k % context.dim();
    const Prior& prior = context.target.parameters[i].prior;
    const double natural = prior.natural(mode->center[i]);
    const double slope = prior.from_unconstrained(prior.to_unconstrained(natural)).natural_slope;
    metric.factor[k] = mode->sd[i] / std::abs(prior.logarithmic ? slope * mode->center[i] : slope);
  }
  return metric;
}

}  // namespace

void Warmup::run() {
  while (phase_ != Phase::done) {
    fill_window();
    if (window_.done == window_.iterations) {
      next_window();
    } else {  // A limit on time or calls cut the window short.
      chains_.spread_into_superchains();
      if (std::ssize(steps_) != chains_.count()) steps_.resize(1);
      open(Phase::done, 0);
    }
  }
}

void Warmup::next_window() {
  switch (phase_) {
    case Phase::start:
      return start();
    case Phase::stan_initial:
    case Phase::stan_doubling:
      return next_stan_window();
    case Phase::approach:
      if (retune_each_chain()) return open(Phase::approach, units(1));
      share_metric(false);
      return open(Phase::pooled, units(trial_units));
    case Phase::pooled:
      return try_curve_or_close();
    case Phase::curve_trial:
      return close(plan_.metric == MetricKind::curved || (chains_.is_curved() && trial_has_won()));
    case Phase::curve_refit:
    case Phase::curve_exit:
      return close(phase_ == Phase::curve_refit);
    case Phase::closing:
      return try_hmc_or_spread();
    case Phase::hmc_tuning:
      return open(Phase::hmc_trial, units(trial_units));
    case Phase::hmc_trial:
      if (!trial_has_won()) {
        chains_.use_nuts();
        restart_steps(1, step_before_trial_);
      }
      return spread();
    case Phase::spreading:
    case Phase::done:
      return open(Phase::done, 0);
  }
}

Warmup::Warmup(RunContext& context, const HamiltonianPlan& plan, HamiltonianChains& chains)
    : context_(context), plan_(plan), chains_(chains) {
  // A window has up to half the draws. Its positions and gradients are each held three times: by
  // the window, by a metric's estimate and by a checkpoint.
  require_memory(3.0 * sizeof(double) * chains.count() * chains.dim() * plan.warmup, "the warm-up",
                 "Lower --chains or --warmup.");
  if (plan.metric != MetricKind::dense) return;
  // An estimate takes about ten matrices, and in Stan's windows each chain holds three more.
  const double matrices = 10 + (plan.first_phase == Phase::stan_initial ? 3.0 * plan.chains : 0);
  require_memory(matrices * sizeof(double) * chains.dim() * chains.dim(), "a dense metric",
                 "Use --metric low-rank.");
}

void Warmup::start() {
  chains_.start();
  chains_.set_metric(first_metric(context_, chains_.count()));
  if (plan_.first_phase == Phase::stan_initial) {
    restart_steps(chains_.count(), 1.0, stan_anchor_factor);
    const int total = planned_iterations_;
    return open(Phase::stan_initial, total < stan_shortest ? total * 15 / 100 : stan_initial);
  }
  restart_steps(chains_.count(), whitened_step);
  earlier_log_density_ = chains_.log_densities();
  open(Phase::approach, units(1));
}

void Warmup::next_stan_window() {
  const bool is_short = planned_iterations_ < stan_shortest;
  const int closing = is_short ? planned_iterations_ / 10 : stan_closing;
  const int left = planned_iterations_ - closing - chains_.iterations_done();
  int length = is_short ? left : stan_first_window;
  if (phase_ == Phase::stan_doubling) {
    chains_.set_metric(stan_metric(draws(), plan_.metric.value_or(MetricKind::diagonal)));
    restart_steps(chains_.count(), {}, stan_anchor_factor);
    length = 2 * window_.iterations;
  }
  if (left <= 0) return open(Phase::closing, closing);
  open(Phase::stan_doubling, left < 3 * length ? left : length);
}

// Far from the posterior, curvature differs so much that no shared tuning suits all chains.
bool Warmup::retune_each_chain() {
  // In equilibrium a change of the log density has the sd sqrt(dim). This is well over four sds.
  const double ordinary_gain = 10 + 4 * std::sqrt(chains_.dim());
  const std::vector<double> before = std::exchange(earlier_log_density_, chains_.log_densities());
  Metric metric = chains_.metric();
  const std::vector<bool> moved = refit_each_chain(draws(), metric);
  chains_.set_metric(std::move(metric));
  bool climbing = false;
  for (int chain = 0; chain < chains_.count(); ++chain) {
    if (moved[chain]) chains_.step_sizes()[chain] = whitened_step;
    climbing |= !moved[chain] || earlier_log_density_[chain] > before[chain] + ordinary_gain;
  }
  const int done = chains_.iterations_done();
  const bool may_grow = climbing && !context_.settings.warmup;
  bool goes_on = done < units(may_grow ? most_approach_units : least_approach_units);
  // The window after a replacement gives the first shared metric.
  if ((!goes_on || done % units(patient_units) == 0) && done < units(most_approach_units))
    goes_on |= replace_stuck_chains();
  restart_steps(chains_.count());
  return goes_on;
}

// Such a chain would spoil the shared tuning. A low density alone may mean a wide mode, so the
// volume that the chain's metric implies must not make up for it.
bool Warmup::replace_stuck_chains() {
  const int count = chains_.count();
  const int dim = chains_.dim();
  const double far_below = 20 + 6 * std::sqrt(dim);
  std::vector<double>& densities = earlier_log_density_;
  std::vector<double> masses = densities;
  for (i64 k = 0; k < i64{count} * dim; ++k)
    masses[k / dim] += std::log(chains_.metric().factor[k]);
  std::vector<int> order(count);
  std::iota(order.begin(), order.end(), 0);
  std::vector<int> donors = order;
  std::ranges::stable_sort(order, std::greater(), [&](int chain) { return masses[chain]; });
  const int good = order[count / 4];
  int replaced = 0;
  for (int chain = 0; chain < count; ++chain) {
    if (densities[chain] > densities[good] - far_below || masses[chain] > masses[good] - far_below)
      continue;
    donors[chain] = order[replaced++ % (count / 4 + 1)];
    densities[chain] = densities[donors[chain]];
  }
  if (replaced > 0) chains_.replace(donors);
  return replaced > 0;
}

// If the draws give no estimate, the metric stays as it is.
void Warmup::share_metric(bool curved) {
  const auto linear_kind = plan_.metric == MetricKind::curved ? std::nullopt : plan_.metric;
  if (auto metric = curved ? curved_metric(draws()) : linear_metric(draws(), linear_kind))
    chains_.set_metric(std::move(*metric));
  restart_steps(1, whitened_step);
}

// A curve may be wrong in the tails, so it is tried unasked only if the run can drop it later.
void Warmup::try_curve_or_close() {
  if (plan_.metric != MetricKind::curved) {
    if (plan_.metric || !plan_.can_curve || !plan_.retunes) return close(false);
    const WindowMoments moments = moments_of(draws());
    cost_before_trial_ = cost(moments);
    const double gradients = gradients_per_draw_ / moments.mixing_rate;
    const double work_of_run = context_.settings.ess_target() * gradients * work_per_gradient();
    const double work_of_two_fits = 2e5 * std::pow(chains_.dim(), 4);
    const bool may_pay = gradients > least_gradients_to_curve && work_of_run > work_of_two_fits &&
                         draws().draws() >= fewest_draws_to_curve;
    if (!may_pay) return close(false);
  }
  share_metric(true);
  open(Phase::curve_trial, units(trial_units));
}

// If the user gave the warm-up's length, the closing window takes all that is left of it.
void Warmup::close(bool with_curve) {
  const bool is_hmc = plan_.sampler == Sampler::hmc;
  if (is_hmc) chains_.use_hmc(moments_of(draws()).spread);
  share_metric(with_curve);
  const int left = planned_iterations_ - chains_.iterations_done();
  const int usual = units(is_hmc ? hmc_tuning_units : closing_units);
  open(Phase::closing, context_.settings.warmup && left > 0 ? left : usual);
}

// A posterior that a curve suits is too bent for HMC's one trajectory length.
void Warmup::try_hmc_or_spread() {
  if (!std::exchange(may_try_hmc_, false) || chains_.is_curved()) return spread();
  WindowMoments moments = moments_of(draws());
  const double trial_draws = 1.0 * units(hmc_tuning_units + trial_units) * chains_.count();
  const double needed_draws = context_.settings.ess_target() / moments.mixing_rate;
  if (!(trial_draws < most_trial_share * needed_draws)) return spread();
  cost_before_trial_ = cost(moments);
  step_before_trial_ = chains_.step_sizes()[0];
  chains_.use_hmc(std::move(moments.spread));
  restart_steps(1);
  open(Phase::hmc_tuning, units(hmc_tuning_units));
}

void Warmup::spread() {
  if (chains_.count() == chains_.full_count()) return open(Phase::done, 0);
  chains_.spread_into_superchains();
  restart_steps(1);
  open(Phase::spreading, units(spreading_units));
}

void Warmup::retarget(double target_accept) {
  // The rejection rate goes as the square of the step size.
  const double shrink = std::sqrt((1 - target_accept) / (1 - target_accept_));
  target_accept_ = target_accept;
  restart_steps(1, shrink * chains_.step_sizes()[0]);
  // The shorter steps reach farther into the tails, which a curve must then follow.
  if (chains_.is_curved()) return open(Phase::curve_refit, planned_iterations_);
  open(Phase::closing, units(closing_units));
}

void Warmup::drop_curve(double target_accept) {
  target_accept_ = target_accept;
  restart_steps(1);
  open(Phase::curve_exit, units(trial_units));
}

int Warmup::units(int count) const {
  return count * std::max(2, planned_iterations_ / units_per_warmup);
}

// The figures are rough counts of multiply-adds, not timings, so that a seed repeats.
double Warmup::work_per_gradient() const {
  const double dim = chains_.dim();
  // A step applies the metric twice, and a dense one does not stay in the cache.
  double metric = 4 * dim * chains_.metric().rank;
  if (chains_.metric().kind == MetricKind::dense) metric = 2 * dim * dim;
  if (chains_.is_curved()) metric = 200 * dim;
  // HMC's steps run in SIMD lanes or in registers, and those of NUTS cannot.
  const double step = chains_.is_hmc() ? 200 + 80 * dim + metric / 2 : 1000 + 200 * dim + metric;
  return step + context_.target.operations;
}

double Warmup::cost(const WindowMoments& moments) const {
  // A draw costs mostly its diagnostics, which a GPU does far faster than a CPU.
  const double draw =
      (context_.device().is_host() ? 1500.0 : 100.0) * context_.target.values_per_draw();
  return (gradients_per_draw_ * work_per_gradient() + draw) / moments.mixing_rate;
}

bool Warmup::trial_has_won() const {
  return clear_win * cost(moments_of(draws())) < cost_before_trial_;
}

void Warmup::restart_steps(int pools, std::optional<double> step, double anchor_factor) {
  if (step) std::ranges::fill(chains_.step_sizes(), *step);
  steps_.clear();
  for (const double each : chains_.step_sizes().first(pools))
    steps_.push_back(DualAveraging::from(each, anchor_factor * each, target_accept_));
}

void Warmup::open(Phase phase, int iterations) {
  phase_ = phase;
  window_ = chains_.new_window(iterations);
}

void Warmup::fill_window() {
  const int count = chains_.count();
  const bool approaches = phase_ == Phase::approach;
  const TrajectoryRule rule = {
      approaches ? std::min(approach_depth, plan_.max_depth) : plan_.max_depth, approaches,
      phase_ == Phase::hmc_trial};
  while (window_.done < window_.iterations && !context_.limit_reached()) {
    // A GPU would idle if the host looked after every draw, so it makes up to 64 at a time.
    const double batch = context_.backend.calls_per_launch().value_or(0) /
                         (count * std::max(8.0, gradients_per_draw_));
    const int most = std::min(64, window_.iterations - window_.done);
    chains_.adapt(static_cast<int>(std::clamp<double>(batch, 1, most)), rule, steps_, window_);
    gradients_per_draw_ = window_.gradient_calls / window_.done / count;
    context_.report("warm-up", 1.0 * chains_.iterations_done() / planned_iterations_);
  }
  for (int chain = 0; chain < count && !steps_.empty(); ++chain)
    chains_.step_sizes()[chain] = steps_[chain % steps_.size()].final_step();
}

void serialize(Fields& fields, DualAveraging& step) {
  fields("log_step", step.log_step);
  fields("log_average", step.log_average);
  fields("log_anchor", step.log_anchor);
  fields("target", step.target);
  fields("shortfall", step.shortfall);
  fields("count", step.count);
}

void Warmup::serialize(Fields& fields) {
  constexpr std::array<std::string_view, 13> phase_names = {
      "start",       "stan_initial", "stan_doubling", "approach", "pooled",
      "curve_trial", "curve_refit",  "curve_exit",    "closing",  "hmc_tuning",
      "hmc_trial",   "spreading",    "done"};
  fields("target_accept", target_accept_);
  fields("planned_iterations", planned_iterations_);
  fields("gradients_per_draw", gradients_per_draw_);
  if (!fields.has("may_try_hmc")) {
    // Version 0.1.0 had another schedule. Its finished warm-up stands, and any other starts again.
    std::string phase;
    fields("phase", phase);
    if (phase != "done") return;
    may_try_hmc_ = false;
    restart_steps(1);
    return open(Phase::done, 0);
  }
  fields("phase", phase_, phase_names);
  fields("may_try_hmc", may_try_hmc_);
  fields("step_adaptation", steps_);
  fields("window_iterations", window_.iterations);
  fields("window_done", window_.done);
  fields("window_gradient_calls", window_.gradient_calls);
  fields("window_positions", window_.positions);
  fields("window_gradients", window_.gradients);
  fields("earlier_log_density", earlier_log_density_);
  fields("cost_before_trial", cost_before_trial_);
  fields("step_before_trial", step_before_trial_);
  const int count = chains_.count();
  fields.require(window_.done >= 0 && window_.done <= window_.iterations &&
                 window_.positions.size() == window_.gradients.size() &&
                 window_.positions.size() == draws().draws() * chains_.dim() &&
                 (steps_.size() == 1 || std::ssize(steps_) == count));
  fields.require(phase_ != Phase::approach ||
                 (std::ssize(earlier_log_density_) == count && count == chains_.superchains() &&
                  std::ssize(chains_.metric().factor) == i64{count} * chains_.dim()));
}

}  // namespace tercet
