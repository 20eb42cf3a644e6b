#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "host/diagnostics/weighted.hpp"
#include "host/samplers/grid/conditional.hpp"
#include "host/samplers/grid/quadrature.hpp"
#include "host/samplers/samplers.hpp"

namespace tercet {
namespace {

constexpr double most_cut = 1e-5;
// Covers the error of the supernova distances too.
constexpr double least_log_z_err = 2e-5;
// Enough to show a mode that holds 0.1%.
constexpr double fewest_draws = 50000;
constexpr int draws_per_launch = 1 << 14;

// Exact and independent: a point under a cell's ceiling is kept if it lies under the density.
Draws draw_by_rejection(RunContext& context, const Mesh& mesh, i64 wanted) {
  const Target& target = context.target;
  const std::vector<int> axes = target.axes(Space::collapsed);
  std::vector<double> cumulative;
  cumulative.reserve(mesh.cells.size());
  double total = 0;
  for (const GridCell& cell : mesh.cells) {
    cumulative.push_back(total += std::exp(cell.log_ceiling + cell.log_volume - mesh.log_z));
  }

  Draws draws(target.dim(), 1, wanted);
  Evaluations at = context.allocate_points(Space::collapsed, draws_per_launch);
  std::vector<Random> streams(at.count);
  std::vector<double> heights(at.count);
  std::vector<double> linear;
  i64 made = 0;
  for (u32 round = 0; made < wanted; ++round) {
    constexpr int tasks = 8;
    context.pool.for_each(tasks, [&](int task) {
      for (int k = task * at.count / tasks; k < (task + 1) * at.count / tasks; ++k) {
        Random& random = streams[k] = Random(context.settings.seed, Purpose::grid, k, round);
        const GridCell& cell =
            mesh.cells[std::ranges::lower_bound(cumulative, total * random.uniform()) -
                       cumulative.begin()];
        for (int axis = 0; axis < at.dim; ++axis) {
          at.point(k)[axis] = cell.low[axis] + cell.width[axis] * random.uniform();
        }
        heights[k] = cell.log_ceiling + std::log(random.coarse_uniform());
      }
    });
    context.run(at.job());
    for (int k = 0; k < at.count && made < wanted; ++k) {
      bool kept = at.log_density(k) > heights[k];
      if (!kept) continue;
      for (int axis = 0; axis < at.dim; ++axis) {
        draws.parameter(axes[axis])[made] =
            target.parameters[axes[axis]].prior.value(at.point(k)[axis]);
      }
      Conditional(at.extras_of(k), static_cast<int>(target.linear.size())).draw(streams[k], linear);
      for (std::size_t j = 0; j < linear.size(); ++j) {
        if (target.linear[j] < 0) continue;
        const Prior& prior = target.parameters[target.linear[j]].prior;
        draws.parameter(target.linear[j])[made] = linear[j];
        kept = kept && linear[j] >= prior.low && linear[j] <= prior.high;
      }
      made += kept ? 1 : 0;
    }
    context.report("drawing", static_cast<double>(made) / wanted);
  }
  return draws;
}

// Moments come from the quadrature, and quantiles from the draws.
Marginal exact_marginal(const Quadrature& quadrature, const Draws& draws, int i) {
  const std::vector<double>& weights = quadrature.nodes.weights;
  const std::span<const double> values = quadrature.nodes.parameter(i);
  const std::vector<double>& variances = quadrature.variances[i];
  Marginal marginal = summarize_weighted(draws.parameter(i), std::vector<double>(draws.count(), 1));
  double shift = 0;
  double square = 0;
  for (std::size_t k = 0; k < values.size(); ++k) {
    const double offset = values[k] - marginal.mean;
    shift += weights[k] * offset;
    square += weights[k] * (offset * offset + (variances.empty() ? 0 : variances[k]));
  }
  marginal.mean += shift;
  marginal.sd = std::sqrt(square - shift * shift);
  marginal.mcse = marginal.mcse_sd = not_applicable;
  return marginal;
}

// Weights come from the quadrature, and centres and widths from the draws.
std::vector<Mode> exact_modes(const Quadrature& quadrature, const Draws& draws, double error) {
  const PointCloud cloud = draws.cloud();
  const ModePartition partition(cloud);
  std::vector<Mode> modes = summarize_modes(cloud, partition.label(cloud), 0);
  std::vector<double> weights(partition.size());
  const std::vector<int> labels = partition.label(quadrature.nodes.cloud());
  for (std::size_t k = 0; k < labels.size(); ++k) weights[labels[k]] += quadrature.nodes.weights[k];
  for (Mode& mode : modes) {
    PointCloud center;
    for (const double& value : mode.center) center.parameters.emplace_back(&value, 1);
    mode.weight = weights[partition.label(center).front()];
    mode.weight_err = modes.size() > 1 ? error : 0;
  }
  std::ranges::stable_sort(modes, std::greater(), &Mode::weight);
  return modes;
}

}  // namespace

Result run_grid(RunContext& context) {
  const auto wanted =
      static_cast<i64>(std::ceil(std::max(context.settings.ess_target(), fewest_draws)));
  const Mesh mesh = build_mesh(context);
  const Quadrature quadrature = evaluate_nodes(context, mesh);
  if (quadrature.total_cut > most_cut) {
    throw GridRefusal(fmt::format(
        "the prior of {} cuts off part of the posterior, so it cannot be integrated out exactly",
        context.target.parameters[quadrature.most_cut_parameter].name));
  }

  Result result;
  result.sampler = Sampler::grid;
  result.draws = draw_by_rejection(context, mesh, wanted);
  context.mark_sampled();
  result.log_z = mesh.log_z;
  result.log_z_err = std::max(least_log_z_err, mesh.relative_error + quadrature.total_cut);
  result.marginals.resize(context.dim());
  context.pool.for_each(context.dim(), [&](int i) {
    result.marginals[i] = exact_marginal(quadrature, result.draws, i);
  });
  result.modes = exact_modes(quadrature, result.draws, result.log_z_err);
  const auto grid_dim = static_cast<int>(context.target.axes(Space::collapsed).size());
  result.method = fmt::format("{} nodes in {} of {} parameters, then {} independent draws",
                              mesh.evaluated_cells * GridCell::node_count(grid_dim), grid_dim,
                              context.dim(), wanted);
  return result;
}

}  // namespace tercet
