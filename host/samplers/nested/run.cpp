#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "host/samplers/grid/scan.hpp"
#include "host/samplers/nested/importance.hpp"
#include "host/samplers/nested/repeats.hpp"
#include "host/samplers/nested/run.hpp"
#include "host/samplers/outputs.hpp"

namespace tercet {
namespace {

constexpr int classic_live_points = 1000;
constexpr int default_live_points = 2000;

// The dead points are the answer.
Result finish_plainly(RunContext& context, const DescentPlan& plan, const Descent& descent) {
  context.mark_sampled();
  Result result = summarize_weighted_points(context, descent.dead);
  result.method = fmt::format("{} live points, {}", plan.live_points, descent.replacement);
  judge_insertion_order(descent.insertion_z, result.findings);
  if (has_modes(result.modes) && plan.classic) {
    result.findings.push_back({Rule::drifting_modes, "", 1.0 * result.modes.size()});
  }
  return result;
}

Result finish_by_importance(RunContext& context, const DescentPlan& plan, Descent& descent) {
  const Settings& settings = context.settings;
  const Scan scan = scan_for_peaks(context);
  Proposal proposal(context, descent, scan.peaks);
  context.mark_warmed_up();
  const ImportanceSample fresh = draw_by_importance(
      context, proposal,
      {std::max(settings.ess_target(), 5 * least_ess), settings.log_z_err.value_or(infinity())});
  context.mark_sampled();

  // A mixture that misses part of the posterior gives too small a Z, and no other sign of it.
  const bool misses_some =
      descent.dead.log_z - fresh.sample.log_z > 0.1 + 5 * descent.dead.log_z_err;
  Result result;
  if (fresh.mixture_failed || misses_some) {
    result = repeat_descents(context, plan, std::move(descent));
  } else {
    result = summarize_weighted_points(context, fresh.sample);
    result.method = fmt::format("{} live points, {}, then {} importance draws from {} components",
                                plan.live_points, descent.replacement, fresh.sample.weights.size(),
                                proposal.size());
    result.statistics.push_back({"pareto_k", fresh.pareto_k});
  }
  result.findings.insert(result.findings.end(), scan.findings.begin(), scan.findings.end());
  if (result.findings.empty()) result.findings = compare_with_scan(scan, context.target, result);
  return result;
}

}  // namespace

Result run_nested(RunContext& context) {
  const Settings& settings = context.settings;
  require_proper(context.target, "--sampler nested");
  DescentPlan plan = {.live_points = settings.live_points.value_or(
                          settings.classic ? classic_live_points : default_live_points),
                      .surplus = settings.classic ? 1 : 32,
                      .classic = settings.classic,
                      .moves = settings.walk_steps};
  plan.dlogz = settings.dlogz.value_or(plan.dlogz);
  Descent descent = descend(context, plan);
  const std::vector<Statistic> statistics = {
      {"acceptance", descent.acceptance},
      {"information", descent.information},
      {"insertion_z", descent.insertion_z},
      {"smallest_visible_volume", descent.smallest_visible_volume}};
  Deaths deaths = std::move(descent.deaths);
  const Buffer<double> births = std::move(descent.births);
  Draws dead_points;
  if (context.keeps_details())
    dead_points = descent.dead.place(context.target, {nullptr, descent.dead.weights.size()});
  const bool stops_here = settings.classic || !descent.dead.findings.empty();
  Result result = stops_here ? finish_plainly(context, plan, descent)
                             : finish_by_importance(context, plan, descent);
  result.statistics.insert(result.statistics.end(), statistics.begin(), statistics.end());
  if (context.keeps_details()) {
    result.dead_points = as_shown(context, std::move(dead_points));
    result.deaths = std::move(deaths);
    result.deaths.log_like_birth = births.download();
  }
  return result;
}

}  // namespace tercet
