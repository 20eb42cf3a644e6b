#include "host/inference/trial_steps.hpp"

#include "host/samplers/ensemble/walkers.hpp"
#include "host/samplers/hamiltonian/chains.hpp"
#include "host/samplers/running_summary.hpp"
#include "host/stats/mixture/clusters.hpp"
#include "host/stats/transport/map.hpp"

namespace tercet {
namespace {

void add_figures(std::span<const double> more, std::vector<double>& figures) {
  figures.insert(figures.end(), more.begin(), more.end());
}

// The steps are short, so that trajectories stay close whatever the rounding.
std::vector<double> hamiltonian_steps(RunContext& context) {
  constexpr int iterations = 2;
  constexpr TrajectoryRule rule = {3};
  const int dim = context.dim();
  HamiltonianChains chains(context, 640, 5);
  chains.start();
  const Metric metric = {MetricKind::dense, {1e-5, 0, 0, 2e-4, 1e-3, 0, -3e-4, 4e-4, 1e-3}};
  chains.set_metric(metric);
  Window window = chains.new_window(iterations + LengthSearch::batch);
  DualAveraging step = DualAveraging::from(0.5, 0.5, 0.99);
  chains.adapt(iterations, rule, {&step, 1}, window);
  chains.spread_into_superchains();
  chains.set_metric({MetricKind::low_rank, {1e-5, 1e-3, 1e-3, 0.5, 0.6, 0, 0.8}, 1});
  chains.use_hmc({0, 0, 0, 1, 1, 1});
  chains.adapt(LengthSearch::batch, rule, {&step, 1}, window);
  std::ranges::fill(chains.step_sizes(), 0.5);
  Draws draws(dim, chains.count(), iterations, 0, context.device());
  chains.advance(iterations, rule, draws.sink(0));

  std::vector<double> figures = {step.log_step, window.gradient_calls, chains.trajectory_length()};
  const WindowMoments moments = moments_of(chains.view(window));
  add_figures(moments.spread, figures);
  figures.push_back(std::log(moments.mixing_rate));
  const auto fitted = linear_metric(chains.view(window), MetricKind::diagonal);
  add_figures(fitted.value_or(metric).factor, figures);

  Draws kept(dim, chains.count(), 1, 0, context.device());
  context.device().for_each(i64{dim} * chains.count(),
                            ThinDraws{draws.column(0) + 1, iterations, kept.column(0), 1, 2, 1});
  std::vector<Marginal> marginals(dim, {.sd = 1, .q50 = 0});
  RunningSummary summary(context);
  summary.start(marginals, chains.count());
  summary.add(kept);
  summary.refine(marginals, 1);
  for (const Marginal& each : marginals) figures.insert(figures.end(), {each.mean, each.sd});
  return figures;
}

std::vector<double> ensemble_steps(RunContext& context) {
  Walkers walkers(context, 2, 8, {.stretch = 0.4, .leap = 0.2}, {});
  walkers.start();
  walkers.start_tempering();
  walkers.advance(1, 2);
  walkers.adapt_ladder();
  Draws draws(context.dim(), walkers.count(), 1, 0, context.device());
  walkers.advance(1, 2, draws.sink(0));
  std::vector<double> figures =
      download(context.device(), draws.column(0), context.dim() * draws.count());
  figures.push_back(walkers.take_acceptance());
  return figures;
}

// Importance draws from one ellipsoid, and then walks that start from them.
std::vector<double> nested_steps(RunContext& context) {
  constexpr int count = 24;
  const int dim = context.dim();
  EllipsoidTable table(context.device());
  const Cluster cluster = {{0.5, 0.5, 0.5}, {0.02, 0, 0, 0.01, 0.03, 0, 0, 0.01, 0.02}, 1, 0, 1};
  const double log_unit = table.assign({&cluster, 1});
  Buffer<double> numbers(context.device(), count * (2 * dim + 3));
  double* const points = numbers.data();
  double* const log_like = points + 2 * count * dim;
  Buffer<WalkTally> tallies(context.device(), count);
  context.run(ImportanceJob{{count, dim},
                            context.settings.seed,
                            0,
                            0,
                            {table.on_device(), 0.1, log_unit, 0.01},
                            points,
                            log_like + 2 * count,
                            log_like});
  context.run(WalkJob{{count, dim, 1, 4},
                      context.settings.seed,
                      context.priors(),
                      0,
                      4,
                      2,
                      false,
                      0.5,
                      -infinity(),
                      table.on_device(),
                      count,
                      points,
                      log_like,
                      tallies.data()});
  return numbers.download();
}

// Draws from a narrow map, annealed with and then without the gradient.
std::vector<double> annealing_steps(RunContext& context) {
  constexpr int count = 24;
  const int dim = context.dim();
  const TransportMap map({.center = {0, 0, 0},
                          .width = {1e-5, 1e-3, 1e-3},
                          .nodes = {{1, {{plain_feature(0), plain_feature(0), 0.1}}}},
                          .freedom = 10});
  const ReferencePart part = {.step = 0.1, .length = 0.2};
  const std::vector<double> betas = {0, 1e-4, 2e-4, 3e-4};
  Device& device = context.device();
  const Buffer<double> numbers(device, map.numbers());
  const Buffer<double> lent_betas(device, betas);
  const Buffer<ReferencePart> parts(device, {&part, 1});
  Buffer<double> rows(device, i64{count} * AnnealShape::row_size(dim));
  const AnnealShape shape = {{count, dim, 1, 8},
                             context.settings.seed,
                             context.priors(),
                             {numbers.data(), parts.data(), 1},
                             0,
                             0,
                             ParticleStart::drawn,
                             3,
                             lent_betas.data(),
                             nullptr,
                             rows.data(),
                             nullptr};
  context.run(AnnealJob<Space::unconstrained>{shape});
  std::vector<double> figures = rows.download();
  context.run(AnnealJob<Space::natural>{shape});
  add_figures(rows.download(), figures);
  return figures;
}

std::vector<double> grid_steps(RunContext& context) {
  const Prior& prior = context.target.parameters[0].prior;
  std::vector<GridCell> cells(8);
  for (int k = 0; GridCell & cell : cells) {
    cell.low[0] = prior.from_unit(0.1 * ++k);
    cell.width[0] = 1e-3 * prior.scale;
  }
  Mirror<GridCell> lent(context.device(), cells);
  context.run(
      GridJob{{static_cast<int>(cells.size()), 1, 1, GridCell::node_count(1)}, lent.data()});
  lent.fetch();
  std::vector<double> figures;
  for (const GridCell& cell : cells) figures.insert(figures.end(), {cell.log_mass, cell.log_error});
  return figures;
}

}  // namespace

std::vector<TrialSteps> take_trial_steps(RunContext& context) {
  return {{"NUTS and HMC", hamiltonian_steps(context)},
          {"the ensemble sampler", ensemble_steps(context)},
          {"nested sampling", nested_steps(context)},
          {"SMC", annealing_steps(context)},
          {"the grid", grid_steps(context)}};
}

}  // namespace tercet
