#include "host/samplers/hamiltonian/chains.hpp"
#include "host/samplers/mode_search.hpp"

namespace tercet {
namespace {

// The others come down from the prior, and so search in their own way.
void start_half_in_best_mode(RunContext& context, Evaluations& starts) {
  const Candidate& best = context.mode_search->candidates.front();
  const int dim = starts.dim;
  Evaluations near = context.allocate_points(Space::unconstrained, (starts.count + 1) / 2);
  std::ranges::copy(best.map.draw(near.count, 1, context.settings.seed), near.points.begin());
  context.evaluate(near);
  for (int k = 0; k < near.count; ++k) {
    if (!(near.log_density(k) > starts.log_density(2 * k))) continue;
    std::copy_n(near.point(k), dim, starts.point(2 * k));
    std::copy_n(near.extras_of(k), dim, &starts.extras[i64{2} * k * dim]);
    starts.log_like[2 * k] = near.log_like[k];
    starts.log_prior[2 * k] = near.log_prior[k];
  }
}

}  // namespace

HamiltonianChains::HamiltonianChains(RunContext& context, int full_count, int per_superchain)
    : context_(context),
      device_(context.device()),
      full_count_(full_count),
      per_superchain_(per_superchain),
      step_sizes_(superchains()) {}

void HamiltonianChains::start() {
  iteration_ = 0;
  step_sizes_.resize(superchains());
  use_nuts();
  Evaluations starts = context_.starting_points(Space::unconstrained, count());
  if (context_.mode_search && context_.initial_values().empty())
    start_half_in_best_mode(context_, starts);
  std::vector<double> states;
  for (int chain = 0; chain < count(); ++chain) {
    states.insert(states.end(), starts.point(chain), starts.point(chain + 1));
    states.insert(states.end(), starts.extras_of(chain), starts.extras_of(chain + 1));
    states.push_back(starts.log_density(chain));
  }
  states_.assign(states);
  log_likes_.assign(starts.log_like);
}

void HamiltonianChains::replace(std::span<const int> donors) {
  std::vector<double> states = states_.download();
  std::vector<double> log_likes = log_likes_.download();
  const i64 size = HamiltonianJob::state_size(dim());
  for (int chain = 0; chain < count(); ++chain) {
    if (donors[chain] == chain) continue;
    std::copy_n(&states[donors[chain] * size], size, &states[chain * size]);
    std::copy_n(&metric_.factor[i64{donors[chain]} * dim()], dim(),
                &metric_.factor[i64{chain} * dim()]);
    log_likes[chain] = log_likes[donors[chain]];
    step_sizes_[chain] = step_sizes_[donors[chain]];
  }
  states_.assign(states);
  log_likes_.assign(log_likes);
  device_factors_.assign(metric_.factor);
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
  // A warm-up that was cut short may still have a metric for each chain. The first then serves all.
  metric_.factor.resize(metric_.size_per_chain(dim()));
}

void serialize(Fields& fields, LengthSearch& length) {
  fields("log_length", length.log_length);
  fields("log_average", length.log_average);
  fields("draws", length.draws);
  fields("jitters", length.jitters);
  fields("criteria", length.criteria);
  fields("products", length.products);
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
  fields("metric", metric_.kind, metric_names);
  fields("metric_rank", metric_.rank);
  fields("metric_factors", metric_.factor);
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

  const i64 numbers = std::ssize(metric_.factor);
  const i64 per_chain = metric_.size_per_chain(dim());
  fields.require(count() > 0 && (numbers == per_chain || numbers == per_chain * count()) &&
                 (metric_.rank == 0 || (metric_.rank > 0 && metric_.kind == MetricKind::low_rank)));
  fields.require(!is_curved() ||
                 (!is_hmc() && !has_periodic(context_.target) && dim() <= most_curved_parameters &&
                  is_curve(metric_.factor, dim())));
  fields.require(steps_per_draw_ >= 0 && per_superchain_ > 0 &&
                 full_count_ <= max_stored_values / dim() && full_count_ % per_superchain_ == 0 &&
                 (count() == full_count_ || count() == superchains()));
  fields.require(!is_hmc() || std::ssize(spread_) == 2 * dim());
  states_.assign(states);
  log_likes_.assign(log_likes);
  device_factors_.assign(metric_.factor);
}

std::vector<double> HamiltonianChains::log_densities() const {
  std::vector<double> values(count());
  device_.copy(Direction::download,
               {values.data(), states_.data() + 2 * dim(), sizeof(double), values.size(),
                sizeof(double), sizeof(double) * HamiltonianJob::state_size(dim())});
  return values;
}

void HamiltonianChains::set_metric(Metric metric) {
  metric_ = std::move(metric);
  device_factors_.assign(metric_.factor);
}

void HamiltonianChains::use_hmc(std::vector<double> spread) {
  spread_ = std::move(spread);
  // Where the metric makes the posterior a standard normal, ChEES is greatest near this length.
  const double log_length = std::log(2.25);
  search_ = {log_length, log_length};
}

// ChEES finds the best length for variances. Means gain from a longer one, and for a normal
// posterior this factor leads to half a period.
double HamiltonianChains::trajectory_length() const { return 1.4 * std::exp(search_.log_average); }

Window HamiltonianChains::new_window(int iterations) const {
  const i64 size = i64{superchains()} * iterations * dim();
  Window window = {.iterations = iterations,
                   .positions = Buffer<double>(device_, size),
                   .gradients = Buffer<double>(device_, size)};
  window.positions.clear();
  window.gradients.clear();
  return window;
}

WindowView HamiltonianChains::view(const Window& window) const {
  return {window.positions.data(),
          window.gradients.data(),
          superchains(),
          window.iterations,
          dim(),
          &device_};
}

HamiltonianJob HamiltonianChains::common_job(int iterations, TrajectoryRule rule,
                                             const double* step_sizes, int pools) {
  const i64 per_chain = metric_.size_per_chain(dim());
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
  job.step_sizes = step_sizes;
  job.step_stride = pools > 1 ? 1 : 0;
  job.factors = device_factors_.data();
  job.factor_stride = std::ssize(metric_.factor) > per_chain ? static_cast<int>(per_chain) : 0;
  job.dense = metric_.kind == MetricKind::dense;
  job.rank = metric_.rank;
  job.tallies = tallies_.data();
  return job;
}

AnyJob HamiltonianChains::job(HamiltonianJob common, TrajectoryRule rule, const double* length,
                              const double* spread) const {
  if (is_hmc()) return HmcJob{common, length, spread};
  // A launch lasts as long as its slowest chain, which is about three sds above the mean.
  common.expected_steps +=
      static_cast<int>(std::min(1e9, 3 * steps_per_draw_ * std::sqrt(common.iterations)));
  return NutsJob{common, rule.descending, has_periodic(context_.target), is_curved()};
}

ChainTally HamiltonianChains::advance(int iterations, TrajectoryRule rule, const DrawSink& sink) {
  const int pools = std::ranges::count(step_sizes_, step_sizes_[0]) == count() ? 1 : count();
  Mirror<double> step_sizes(device_, std::span(step_sizes_).first(pools));
  double frozen_length = trajectory_length();
  Mirror<double> length(device_, std::span(&frozen_length, is_hmc() ? 1 : 0));
  HamiltonianJob common = common_job(iterations, rule, step_sizes.data(), pools);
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

  HamiltonianJob common = common_job(1, rule, step_sizes.data(), pools);
  common.first_iteration = iteration_ - window.done;
  common.round = &progress.data()->done;
  context_.repeat(job(common, rule, length.data(), spread.data()), iterations, [&] {
    device_.reduce(1, count(), TallySums{{}, tallies_.data()}, tally_sums_.data());
    device_.for_each(
        superchains(),
        RecordWindow{states_.data(), progress.data(), count() / superchains(), dim(),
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
