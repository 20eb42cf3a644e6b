#include <fmt/core.h>

#include <algorithm>

#include "host/diagnostics/weighted.hpp"
#include "host/samplers/grid/mesh.hpp"
#include "host/samplers/outputs.hpp"
#include "host/samplers/periodic.hpp"
#include "host/samplers/review.hpp"
#include "host/samplers/samplers.hpp"

namespace tercet {
namespace {

// Nested sampling's cost grows about as the fourth power of the dimension.
constexpr int most_nested_parameters = 40;

Result with_note(Result result, std::string note) {
  result.notes.insert(result.notes.begin(), std::move(note));
  return result;
}

Result run_automatic(RunContext& context) {
  const Target& target = context.target;
  if (!target.is_proper()) {
    return with_note(
        run_nuts(context),
        "Chose NUTS: a prior is improper or centred, so there is no evidence to compute.");
  }
  if (target.dim() > most_nested_parameters) {
    return with_note(run_nuts(context),
                     fmt::format("Chose NUTS: {} parameters are too many to explore by "
                                 "nested sampling, so there is no evidence.",
                                 target.dim()));
  }
  std::string why_not_grid = "the likelihood may have features that a grid would step over";
  if (target.smooth) {
    try {
      return with_note(run_grid(context),
                       "Chose the grid: with so few parameters it is exact and sees every mode.");
    } catch (const GridRefusal& refusal) {
      why_not_grid = refusal.what();
    }
  }
  Result nested = run_nested(context);
  // More chains cannot mend a limit, a failed scan or several modes.
  if (nested.findings.empty() || nested.modes.size() > 1 || target.scanned() >= 0 ||
      context.limit_reached() || context.settings.log_z_err) {
    return with_note(std::move(nested),
                     fmt::format("Chose nested sampling, not a grid: {}.", why_not_grid));
  }
  return with_note(
      run_nuts(context),
      fmt::format(
          "Chose NUTS, with no evidence, after nested sampling found one mode but failed. {}",
          nested.findings.front().reason));
}

Result run_named_grid(RunContext& context) {
  require_proper(context.target, "--sampler grid");
  try {
    return run_grid(context);
  } catch (const GridRefusal& refusal) {
    throw InputError(
        fmt::format("--sampler grid: {}. Change that, or use --sampler nested.", refusal.what()));
  }
}

// Whether the sampler could have missed a mode without noticing.
bool needs_check(const RunContext& context, const Result& result) {
  if (!result.findings.empty() || context.settings.start) return false;
  if (result.sampler == Sampler::grid) return !context.target.smooth;
  return result.sampler != Sampler::nested || context.settings.classic;
}

// The best of a few thousand draws.
void find_best_fit(RunContext& context, Result& result) {
  const Draws& draws = result.draws;
  const std::vector<std::size_t> picks = spread_indices(draws.count(), draws.weights, 4093);
  const Evaluations at = context.evaluate_draws(draws, picks);
  const auto best = std::ranges::max_element(at.log_like);
  result.best_log_like = *best;
  for (int i = 0; i < draws.dim(); ++i)
    result.best_fit.push_back(draws.parameter(i)[picks[best - at.log_like.begin()]]);
}

}  // namespace

Result sample(RunContext& context) {
  const Settings& settings = context.settings;
  if (settings.ess_target() * context.target.values_per_draw() > max_stored_values) {
    throw InputError(fmt::format("--ess {:g} passes the limit of {} stored values. Lower it.",
                                 settings.ess_target(), max_stored_values));
  }
  if (settings.log_z_err) require_proper(context.target, "--log-z-err");
  if (const int i = context.target.scanned(); i >= 0 && !settings.start) {
    const Parameter& scanned = context.target.parameters[i];
    const Interval range = value_range(scanned.prior, 4);
    // Chains cannot be trusted to find the best of many peaks, and only a survey could check them.
    if (range.high - range.low > 4 * scanned.scan_step)
      require_proper(context.target, "A period search");
  }
  const Sampler sampler = implied_sampler(settings);
  std::optional<Survey> survey;
  if (sampler == Sampler::ensemble && !settings.classic && !settings.tempering.value_or(false)) {
    survey = survey_posterior(context);
  }
  Result result = sampler == Sampler::nuts ? run_nuts(context)
                  : sampler == Sampler::ensemble
                      ? run_ensemble(context, survey ? &*survey : nullptr)
                  : sampler == Sampler::nested ? run_nested(context)
                  : sampler == Sampler::grid   ? run_named_grid(context)
                                               : run_automatic(context);
  context.record_costs(result);
  const OutputSummary outputs =
      context.target.record ? summarize_outputs(context, result) : OutputSummary();
  const bool checked = needs_check(context, result);
  if (result.findings.empty()) review_priors(context.target, result);
  wrap_periodic(context.target, result.draws);

  const Stopwatch check_clock;
  if (checked && result.findings.empty()) {
    if (!survey) survey = survey_posterior(context);
    if (survey) {
      check_against(*survey, context, result);
    } else {
      result.notes.emplace_back("Only the chains' scattered starts searched for other modes.");
    }
  }
  find_best_fit(context, result);
  result.check_seconds = check_clock.seconds();
  result.check_calls = context.calls() - result.likelihood_calls;
  if (context.target.record) show_outputs(context.target, outputs, result);
  return result;
}

}  // namespace tercet
