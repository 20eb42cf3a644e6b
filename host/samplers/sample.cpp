#include <fmt/core.h>

#include <algorithm>

#include "host/diagnostics/weighted.hpp"
#include "host/samplers/outputs.hpp"
#include "host/samplers/periodic.hpp"
#include "host/samplers/review.hpp"
#include "host/samplers/samplers.hpp"
#include "host/samplers/storage.hpp"
#include "problems/input_error.hpp"

namespace tercet {
namespace {

// Whether the sampler could have missed a mode without noticing.
bool needs_check(const RunContext& context, const Result& result) {
  if (!result.findings.empty() || context.settings.start) return false;
  if (result.sampler == Sampler::grid) return !context.target.smooth;
  return result.sampler != Sampler::nested || context.settings.classic;
}

// The best draw or, if the sampler did not note their likelihoods, the best of a few thousand.
void find_best_fit(RunContext& context, Result& result) {
  const Draws& draws = result.draws;
  std::size_t best = 0;
  if (draws.has(trait_log_like)) {
    const std::span<const double> log_like = draws.trait(trait_log_like);
    best = std::ranges::max_element(log_like) - log_like.begin();
    result.best_log_like = log_like[best];
  } else {
    const std::vector<std::size_t> picks = spread_indices(draws.count(), draws.weights, 4093);
    const Evaluations at = context.evaluate_draws(draws, picks);
    const auto highest = std::ranges::max_element(at.log_like);
    best = picks[highest - at.log_like.begin()];
    result.best_log_like = *highest;
  }
  for (int i = 0; i < draws.dim(); ++i) result.best_fit.push_back(draws.parameter(i)[best]);
}

void require_feasible(const RunContext& context) {
  const Settings& settings = context.settings;
  const bool keeps_all_draws = settings.sampler != Sampler::hmc;
  if (keeps_all_draws &&
      settings.ess_target() * context.target.values_per_draw() > max_stored_values) {
    throw InputError(fmt::format(
        "--ess {:g} passes the limit of {} stored values. Lower it, or use --sampler hmc.",
        settings.ess_target(), max_stored_values));
  }
  if (keeps_all_draws) require_room(context, settings.ess_target(), 1);
  if (settings.log_z_err) require_proper(context.target, "--log-z-err");
  if (const int i = context.target.scanned(); i >= 0 && !settings.start) {
    const Parameter& scanned = context.target.parameters[i];
    const Interval range = value_range(scanned.prior, 4);
    // Chains cannot be trusted to find the best of many peaks, and only a survey could check them.
    if (range.high - range.low > 4 * scanned.scan_step)
      require_proper(context.target, "A period search");
  }
}

}  // namespace

Result sample(RunContext& context) {
  require_feasible(context);
  std::optional<Survey> survey;
  Result result = run_chosen(context, survey);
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
