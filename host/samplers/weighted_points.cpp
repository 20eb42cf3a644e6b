#include "host/samplers/weighted_points.hpp"

#include <algorithm>
#include <cmath>

#include "host/samplers/each_column.hpp"
#include "host/stats/mode_map.hpp"
#include "host/stats/periodic.hpp"
#include "host/stats/strata.hpp"
#include "kernels/reductions/unit_points.hpp"

namespace tercet {

Findings pressed_into_tails(const Target& target, const WeightedPoints& sample) {
  const auto has_tails = [](const Parameter& each) {
    return each.prior.kind != PriorKind::uniform;
  };
  if (std::ranges::none_of(target.parameters, has_tails)) return {};
  const std::vector<double> weights =
      reduce(sample.points.device(), target.dim(), sample.weights.size(),
             WeightAtFaces{{}, sample.points.data(), target.dim(), sample.weights.data(), 1e-13});
  Findings findings;
  for (int i = 0; i < target.dim(); ++i) {
    if (!has_tails(target.parameters[i]) || weights[i] < 1e-3) continue;
    findings.push_back({Rule::prior_tail, target.parameters[i].name, weights[i], 1e-3});
  }
  return findings;
}

std::vector<double> WeightedPoints::resample(i64 count) const {
  Device& device = points.device();
  const Buffer<u32> picks = Strata(device, {weights.data()}, {nullptr, weights.size()}).pick(count);
  const auto dim = static_cast<int>(points.size() / weights.size());
  return gather_rows(device, points.data(), dim, list_of(picks)).download();
}

Draws WeightedPoints::place(const Target& target, RowList rows, int traits) const {
  const int dim = target.dim();
  Device& device = points.device();
  Draws draws(dim, 1, rows.count, traits, device);
  device.share(dim, [&](int i) {
    device.for_each(rows.count, ValuesOfQuantiles{target.parameters[i].prior, points.data() + i,
                                                  dim, rows, draws.column(i)});
  });
  return draws;
}

Draws WeightedPoints::to_draws(const Target& target) const {
  Device& device = points.device();
  const RowGroups by_weight = divide_at(device, span_of(weights), negligible_weight);
  const RowList kept = by_weight[1];
  Draws draws = place(target, kept, 1);
  device.for_each(kept.count,
                  GatherRows{log_like.data(), 1, kept, draws.trait(trait_log_like).data()});
  draws.set_weights(gather_rows(device, weights.data(), 1, kept));
  return draws;
}

Result summarize_weighted_draws(RunContext& context, Draws weighted, Findings findings) {
  Result result;
  Draws& draws = result.draws = std::move(weighted);
  unroll_periodic(context.target, draws);
  result.marginals.resize(context.dim());
  for_each_column(context, draws, context.dim(), [&](Device& device, int i) {
    result.marginals[i] = summarize_weighted(device, draws.parameter(i), draws.weights());
  });
  const PointCloud cloud = draws.cloud();
  result.modes = mode_map_of(context.target, result).summarize(cloud);
  result.findings = std::move(findings);

  const double ess = weigh(draws.device(), draws.weights()).kish_ess();
  result.statistics = {{"kish_ess", ess}};
  judge_kish_ess(ess, result.findings);
  return result;
}

Result summarize_weighted_points(RunContext& context, const WeightedPoints& sample) {
  Result result =
      summarize_weighted_draws(context, sample.to_draws(context.target), sample.findings);
  result.sampler = Sampler::nested;
  result.log_z = sample.log_z;
  result.log_z_err = sample.log_z_err;
  std::ranges::copy(pressed_into_tails(context.target, sample),
                    std::back_inserter(result.findings));
  return result;
}

}  // namespace tercet
