#include "host/samplers/nested/run.hpp"

#include <fmt/core.h>

#include "host/samplers/nested/nested_run.hpp"
#include "host/samplers/outputs.hpp"
#include "host/samplers/proposal.hpp"

namespace tercet {
namespace {

std::string describe_run(const NestedChoices& choices, int dim) {
  return fmt::format("{} live points, {}", choices.live_points, choices.replacement(dim).name);
}

Result answer_from_dead_points(RunContext& context, const NestedChoices& choices,
                               const NestedRun& run) {
  context.mark_sampled();
  Result result = summarize_weighted_points(context, run.dead);
  result.method = describe_run(choices, context.dim());
  judge_insertion_order(run.insertion_z, result.findings);
  if (has_modes(result.modes) && !choices.ends_with_importance_draws)
    result.findings.push_back({Rule::drifting_modes, "", 1.0 * result.modes.size()});
  return result;
}

Result answer_by_importance(RunContext& context, const NestedChoices& choices, const NestedRun& run,
                            const Components& peaks) {
  Proposal proposal(context, choices.run, [&] { return components_of(run, context.dim(), peaks); });
  context.mark_warmed_up();
  const ImportanceSample sample = proposal.sample(context, importance_goal(context.settings));
  context.mark_sampled();
  // A mixture that misses part of the posterior gives too small a Z, and no other sign of it.
  if (sample.is_uneven || run.dead.log_z - sample.log_z > 0.1 + 5 * run.dead.log_z_err) {
    Result result = answer_from_dead_points(context, choices, run);
    result.findings = {context.limit_reached().value_or(Finding{Rule::no_reference})};
    return result;
  }
  Result result = summarize_weighted_points(context, sample);
  result.method = fmt::format("{}, then {} importance draws from {} components",
                              describe_run(choices, context.dim()), sample.size(), proposal.size());
  result.statistics.push_back({"pareto_k", sample.pareto_k});
  result.proposal = std::make_shared<StudentMixture>(proposal.mixture());
  result.importance_draws = sample.size();
  return result;
}

}  // namespace

Result run_nested(RunContext& context, const std::function<Components()>& find_peaks) {
  require_proper(context.target, "--sampler nested");
  const NestedChoices choices = nested_choices(context.settings);
  NestedRun run = sample_nested(context, choices);
  Draws dead_points;
  if (context.keeps_details())
    dead_points = run.dead.place(context.target, {nullptr, run.dead.weights.size()});
  Result result = choices.ends_with_importance_draws && run.dead.findings.empty()
                      ? answer_by_importance(context, choices, run, find_peaks())
                      : answer_from_dead_points(context, choices, run);
  // N draws hit a region of 3 / N of the prior with 95% probability.
  result.statistics.insert(
      result.statistics.end(),
      {{"acceptance", run.acceptance},
       {"information", run.information},
       {"insertion_z", run.insertion_z},
       {"smallest_visible_volume", 3.0 / (choices.surplus * choices.live_points)}});
  if (context.keeps_details()) {
    result.dead_points = as_shown(context, std::move(dead_points));
    result.deaths = std::move(run.deaths);
    result.deaths.log_like_birth = run.births.download();
  }
  return result;
}

}  // namespace tercet
