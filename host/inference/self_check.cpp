#include "host/inference/self_check.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "host/samplers/grid/candidates.hpp"
#include "host/samplers/nested/live_points.hpp"
#include "host/samplers/weighted_points.hpp"
#include "host/stats/chains.hpp"
#include "host/stats/extremes.hpp"
#include "host/stats/periodic.hpp"
#include "host/stats/strata.hpp"
#include "host/stats/weighted.hpp"
#include "kernels/priors.hpp"
#include "kernels/random.hpp"

namespace tercet {
namespace {

// The chains are of odd length, and together fill more than one chunk of a reduction.
constexpr int trial_chains = 20;
constexpr int trial_length = 111;
constexpr int trial_draws = trial_chains * trial_length;
static_assert(trial_chains * (trial_length - 1) > chunk_length);

using Figures = std::vector<double>;

// Chains that cross between two modes, and that repeat some draws.
std::vector<double> trial_values() {
  Random random(1, Purpose::simulation, 0, 0);
  std::vector<double> values(trial_draws);
  double mode = 1;
  for (int i = 0; i < trial_draws; ++i) {
    if (random.uniform() < 0.3) mode = -mode;
    values[i] = i % 7 == 6 ? values[i - 1] : mode + 0.3 * random.uniform();
  }
  return values;
}

Figures figures_of(const Marginal& m) {
  return {m.mean, m.sd, m.mcse, m.mcse_sd, m.q05, m.q50, m.q95, m.ess_bulk, m.ess_tail, m.rhat};
}

Figures chain_figures(const Buffer<double>& values) {
  Figures figures = figures_of(summarize_chains(values.device(), span_of(values), trial_chains, 2));
  figures.push_back(index_of_largest(values.device(), values.data(), values.size()));
  return figures;
}

Figures mode_figures(const Buffer<double>& values) {
  const std::vector<double> on_host = trial_values();
  const ModePartition partition(PointCloud{{std::span(on_host).first(300)}, {}});
  const PointCloud cloud = {{span_of(values)}, {}, &values.device()};
  Figures figures;
  for (const Mode& mode : summarize_modes(cloud, partition.label(cloud), trial_chains)) {
    figures.insert(figures.end(),
                   {mode.weight, mode.weight_err, mode.center[0], mode.center_err[0], mode.sd[0]});
  }
  return figures;
}

// The values serve as log weights, of points drawn from a periodic and a normal prior.
Figures weight_figures(const Buffer<double>& values) {
  Device& device = values.device();
  Target target;
  target.parameters.resize(2);
  target.parameters[0].prior = periodic(0, 1);
  target.parameters[1].prior = normal(0, 1);
  LivePoints drawn(device, target.dim());
  drawn.add_from_prior(trial_draws, 1, 0);
  WeightedPoints sample;
  sample.points = std::move(drawn.points);
  sample.log_like = gather_rows(device, values.data(), 1, {nullptr, trial_draws});
  sample.weights = Buffer<double>(device, trial_draws);
  const double log_sum = normalize(device, span_of(values), sample.weights.data());

  Draws draws = sample.to_draws(target);
  unroll_periodic(target, draws);
  Figures figures = figures_of(summarize_weighted(device, draws.parameter(0), draws.weights()));
  figures.insert(figures.end(), {log_sum, pareto_k(device, draws.weights()),
                                 1.0 * pressed_into_tails(target, sample).size()});
  const Draws few = draws.take(list_of(spread_rows(draws.cloud(), 16)));
  figures.insert(figures.end(), few.column(0), few.column(target.dim()));
  return figures;
}

Figures live_figures(const Buffer<double>& values) {
  constexpr int count = 100;
  constexpr int survivors = 60;
  Device& device = values.device();
  LivePoints live(device, 1);
  live.add_from_prior(count, 1, 0);
  device.copy(Direction::within, {live.log_like.data(), values.data(), sizeof(double) * count});
  Figures figures = live.rank();
  Buffer<double> dead_points(device);
  Buffer<double> dead_births(device);
  live.remove_lowest(count - survivors, dead_points, dead_births);
  live.add_places(count - survivors, 0);
  device.copy(Direction::within, {live.log_like.data() + survivors, values.data(),
                                  sizeof(double) * (count - survivors)});
  const Buffer<WalkTally> tallies(device, std::vector(count - survivors, WalkTally{4, 3, 2, 1}));
  std::ranges::copy(live.sum_new_points(survivors, tallies.data()), std::back_inserter(figures));
  return figures;
}

// One axis of two cells, and one linear parameter whose prior cuts off some draws. The values stand
// for the model's answers.
Figures grid_figures(const Buffer<double>& values) {
  constexpr int count = 200;
  Device& device = values.device();
  const std::vector<Prior> priors = {uniform(0, 2), uniform(-2, 2)};
  const Target target = {.parameters = std::vector<Parameter>(priors.size()), .linear = {1}};
  const Buffer<Prior> sent(device, priors);
  Mesh mesh;
  mesh.cells = {{{0}, {1}, 0, 0, 2.5, 0, 0}, {{1}, {1}, 0, 0, 3, 0, 0}};
  Candidates candidates(device, target, sent.data(), mesh, count);
  const EvaluateJob<Space::collapsed> job = candidates.propose(1, 0);
  for (double* answers : {job.log_like, job.log_prior})
    device.copy(Direction::within, {answers, values.data(), sizeof(double) * count});
  upload<double>(device, std::vector(count * job.extra_count, 1.0), job.extras);
  Draws draws(target.dim(), 1, 20, 1, device);
  const Candidates::Kept kept = candidates.keep(draws, 0);
  Figures figures = download(device, draws.column(0), (target.dim() + 1) * draws.count());
  figures.push_back(kept.under_density);
  return figures;
}

// The values, taken in pairs, times their transpose.
Figures product_figures(const Buffer<double>& values) {
  Buffer<double> result(values.device(), 4);
  values.device().multiply({2, 2, trial_draws / 2, {values.data(), 2}, {values.data(), 2, true}},
                           result.data());
  return result.download();
}

// Normal scores differ by up to 1e-9 with the size of a team.
bool agree(double a, double b) {
  return a == b || (std::isnan(a) && std::isnan(b)) ||
         std::abs(a - b) <= 1e-7 * std::min(std::abs(a), std::abs(b)) + 1e-12;
}

}  // namespace

void require_true_statistics(Device& tested) {
  const std::vector<double> values = trial_values();
  const Buffer<double> on_host(host_device(), values);
  const Buffer<double> on_tested(tested, values);
  for (const auto& [subject, figures] : {std::pair("the diagnostics of chains", &chain_figures),
                                         {"the modes of draws", &mode_figures},
                                         {"weighted draws", &weight_figures},
                                         {"live points", &live_figures},
                                         {"the draws of a grid", &grid_figures},
                                         {"a product of matrices", &product_figures}}) {
    if (!std::ranges::equal(figures(on_tested), figures(on_host), agree))
      throw DeviceError(fmt::format("the GPU and the CPU disagree about {}", subject));
  }
}

}  // namespace tercet
