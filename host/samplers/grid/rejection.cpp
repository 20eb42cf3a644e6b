#include "host/samplers/grid/rejection.hpp"

#include <algorithm>
#include <cmath>

#include "host/samplers/grid/conditional.hpp"
#include "host/samplers/state/stage.hpp"

namespace tercet {

GridDraws draw_by_rejection(RunContext& context, const Mesh& mesh, i64 wanted) {
  const auto draws_per_launch = static_cast<int>(std::min<i64>(wanted, 1 << 14));
  const Target& target = context.target;
  const std::vector<int> axes = target.axes(Space::collapsed);
  std::vector<double> cumulative;
  cumulative.reserve(mesh.cells.size());
  double total = 0;
  for (const GridCell& cell : mesh.cells) {
    cumulative.push_back(total += std::exp(cell.log_ceiling + cell.log_volume - mesh.log_z));
  }

  Draws draws(target.dim(), 1, wanted, 1);
  Evaluations at = context.allocate_points(Space::collapsed, draws_per_launch);
  std::vector<Random> streams(at.count);
  std::vector<double> heights(at.count);
  std::vector<double> linear;
  i64 made = 0;
  double under_density = 0;
  u32 round = 0;
  Stage stage(context, "rejection", [&](Fields& fields) {
    draws.name_state(fields, made);
    fields("under_density", under_density);
    fields("round", round);
  });
  if (draws.length() < wanted) draws.resize(wanted);
  for (; made < wanted && (made == 0 || !context.limit_reached()); ++round) {
    constexpr int tasks = 8;
    context.pool.for_each(tasks, [&](int task) {
      for (int k = task * at.count / tasks; k < (task + 1) * at.count / tasks; ++k) {
        Random& random = streams[k] = Random(context.settings.seed, Purpose::grid, k, round);
        const GridCell& cell =
            mesh.cells[std::ranges::lower_bound(cumulative, total * random.uniform()) -
                       cumulative.begin()];
        place_in_cell(cell, random, at.point(k), at.dim);
        heights[k] = cell.log_ceiling + std::log(random.coarse_uniform());
      }
    });
    context.evaluate(at);
    for (int k = 0; k < at.count && made < wanted; ++k) {
      bool kept = at.log_density(k) > heights[k];
      if (!kept) continue;
      ++under_density;
      for (int axis = 0; axis < at.dim; ++axis) {
        draws.parameter(axes[axis])[made] =
            target.parameters[axes[axis]].prior.value(at.point(k)[axis]);
      }
      const Conditional conditional(at.extras_of(k), static_cast<int>(target.linear.size()));
      conditional.draw(streams[k], linear);
      // The likelihood times the linear parameters' priors is its integral times their density.
      double& log_like = draws.trait(trait_log_like)[made] = at.log_like[k];
      for (int j = 0; j < std::ssize(linear); ++j) {
        if (target.linear[j] < 0) continue;
        const Prior& prior = target.parameters[target.linear[j]].prior;
        draws.parameter(target.linear[j])[made] = linear[j];
        log_like += conditional.log_density(j, linear) - prior.log_density(linear[j]);
        kept = kept && linear[j] >= prior.low && linear[j] <= prior.high;
      }
      made += kept ? 1 : 0;
    }
    context.report("drawing", static_cast<double>(made) / wanted);
  }
  stage.finish();
  if (made < draws.length()) draws.resize(made);
  return {std::move(draws), made / under_density};
}

}  // namespace tercet
