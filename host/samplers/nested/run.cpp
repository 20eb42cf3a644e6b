#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "host/diagnostics/weighted.hpp"
#include "host/samplers/nested/importance.hpp"
#include "host/samplers/samplers.hpp"

namespace tercet {
namespace {

// Quantiles this close to 1 are too coarse in double precision to place a normal's far tail.
void check_prior_tails(const Target& target, const WeightedPoints& sample, Findings& findings) {
  for (int i = 0; i < target.dim(); ++i) {
    if (target.parameters[i].prior.kind != PriorKind::normal) continue;
    double weight = 0;
    for (std::size_t k = 0; k < sample.weights.size(); ++k) {
      if (std::abs(sample.points[k * target.dim() + i] - 0.5) > 0.5 - 1e-13)
        weight += sample.weights[k];
    }
    if (weight < 1e-3) continue;
    findings.push_back({fmt::format("The data pull {} more than 7 sd into the tail of its prior.",
                                    target.parameters[i].name),
                        "Widen that prior, or use --sampler nuts."});
  }
}

Result summarize(RunContext& context, const WeightedPoints& sample) {
  const int dim = context.dim();
  std::vector<std::size_t> kept;
  for (std::size_t k = 0; k < sample.weights.size(); ++k) {
    if (sample.weights[k] > 1e-20) kept.push_back(k);
  }
  Result result;
  result.sampler = Sampler::nested;
  Draws& draws = result.draws = Draws(dim, 1, static_cast<i64>(kept.size()));
  for (const std::size_t k : kept) draws.weights.push_back(sample.weights[k]);
  result.marginals.resize(dim);
  context.pool.for_each(dim, [&](int i) {
    const Prior& prior = context.target.parameters[i].prior;
    std::ranges::transform(kept, draws.parameter(i).begin(), [&](std::size_t k) {
      return value_at(prior, Space::unit, sample.points[k * dim + i]);
    });
    result.marginals[i] = summarize_weighted(draws.parameter(i), draws.weights);
  });
  const PointCloud cloud = draws.cloud();
  result.modes = summarize_modes(cloud, ModePartition(cloud).label(cloud), 0);
  result.log_z = sample.log_z;
  result.log_z_err = sample.log_z_err;
  result.findings = sample.findings;

  const double ess = kish_ess(draws.weights);
  result.statistics = {{"kish_ess", ess}};
  if (ess < least_ess) {
    result.findings.push_back(
        {fmt::format("The Kish ESS is {:.0f}, below {:.0f}.", std::floor(ess), least_ess),
         "Raise --live-points."});
  }
  check_prior_tails(context.target, sample, result.findings);
  return result;
}

Result finish_classic(RunContext& context, const Descent& descent) {
  context.mark_sampled();
  Result result = summarize(context, descent.dead);
  result.method = fmt::format("{} live points, multi-ellipsoid random walks", descent.live_points);
  if (result.modes.size() > 1 && context.settings.classic) {
    result.findings.push_back(
        {fmt::format(
             "The draws lie in {} modes. Random walks let the head-counts of modes drift, so "
             "their weights and ln Z are less certain than quoted.",
             result.modes.size()),
         "Leave out --classic."});
  }
  return result;
}

Result finish_by_importance(RunContext& context, const Descent& descent) {
  const ImportanceSample fresh = draw_by_importance(context, descent);
  context.mark_sampled();
  Result result = summarize(context, fresh.sample);
  result.method = fmt::format("{} live points, then {} importance draws from {} components",
                              descent.live_points, fresh.sample.weights.size(), fresh.components);
  result.statistics.push_back({"pareto_k", fresh.pareto_k});
  // A heavy tail matters only if its largest weight does.
  const double largest = std::ranges::max(fresh.sample.weights);
  if (fresh.pareto_k > most_pareto_k && largest > 0.1 * notable_mode_weight) {
    result.findings.push_back(
        {fmt::format(
             "The importance weights have a heavy tail (Pareto k = {:.2f}, above {}), so the "
             "errors are too small.",
             fresh.pareto_k, most_pareto_k),
         "Raise --live-points."});
  }
  // A mixture that misses part of the posterior gives too small a Z, and no sign of it.
  if (descent.dead.log_z - result.log_z > 0.5 + 5 * descent.dead.log_z_err) {
    result.findings.push_back(
        {fmt::format("The nested run gave ln Z = {:.2f}, but the importance draws {:.2f}.",
                     descent.dead.log_z, result.log_z),
         "Raise --live-points."});
  }
  return result;
}

}  // namespace

Result run_nested(RunContext& context) {
  const Descent descent = descend(context);
  const bool stops_here = context.settings.classic || !descent.dead.findings.empty();
  Result result =
      stops_here ? finish_classic(context, descent) : finish_by_importance(context, descent);
  result.statistics.push_back({"acceptance", descent.acceptance});
  result.statistics.push_back({"information", descent.information});
  return result;
}

}  // namespace tercet
