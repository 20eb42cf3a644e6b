#include "host/samplers/nested/weighted_points.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "host/diagnostics/weighted.hpp"
#include "host/samplers/mode_map.hpp"
#include "host/samplers/periodic.hpp"

namespace tercet {

Findings pressed_into_tails(const Target& target, const WeightedPoints& sample) {
  Findings findings;
  for (int i = 0; i < target.dim(); ++i) {
    if (target.parameters[i].prior.kind == PriorKind::uniform) continue;
    double weight = 0;
    for (std::size_t k = 0; k < sample.weights.size(); ++k) {
      if (std::abs(sample.points[k * target.dim() + i] - 0.5) > 0.5 - 1e-13)
        weight += sample.weights[k];
    }
    if (weight < 1e-3) continue;
    findings.push_back(
        {fmt::format(
             "The data pull {} into the last 1e-13 of its prior, where quantiles are too coarse.",
             target.parameters[i].name),
         "Widen that prior, or use --sampler nuts."});
  }
  return findings;
}

Draws WeightedPoints::to_draws(RunContext& context) const {
  const int dim = context.dim();
  std::vector<std::size_t> kept;
  kept.reserve(weights.size());
  for (std::size_t k = 0; k < weights.size(); ++k) {
    if (weights[k] > negligible_weight) kept.push_back(k);
  }
  Draws draws(dim, 1, std::ssize(kept), log_like.empty() ? 0 : 1);
  if (!log_like.empty()) {
    std::ranges::transform(kept, draws.trait(trait_log_like).begin(),
                           [&](std::size_t k) { return log_like[k]; });
  }
  draws.weights.reserve(kept.size());
  for (const std::size_t k : kept) draws.weights.push_back(weights[k]);
  context.pool.for_each(dim, [&](int i) {
    const Prior& prior = context.target.parameters[i].prior;
    std::ranges::transform(kept, draws.parameter(i).begin(), [&](std::size_t k) {
      return value_at(prior, Space::unit, points[k * dim + i]);
    });
  });
  return draws;
}

Result summarize_weighted_points(RunContext& context, const WeightedPoints& sample) {
  Result result;
  result.sampler = Sampler::nested;
  Draws& draws = result.draws = sample.to_draws(context);
  unroll_periodic(context.target, draws);
  result.marginals.resize(context.dim());
  context.pool.for_each(context.dim(), [&](int i) {
    context.check_interrupt();
    result.marginals[i] = summarize_weighted(draws.parameter(i), draws.weights);
  });
  const PointCloud cloud = draws.cloud();
  result.modes = mode_map_of(context.target, result).summarize(cloud, &context.pool);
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
  std::ranges::copy(pressed_into_tails(context.target, sample),
                    std::back_inserter(result.findings));
  return result;
}

}  // namespace tercet
