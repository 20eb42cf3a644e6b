#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "host/base/input_error.hpp"
#include "host/inference/plan.hpp"
#include "host/inference/sample.hpp"
#include "host/inference/tails.hpp"
#include "host/inference/verify.hpp"
#include "host/samplers/outputs.hpp"
#include "host/samplers/storage.hpp"
#include "host/stats/extremes.hpp"
#include "host/stats/periodic.hpp"
#include "host/stats/prior_review.hpp"
#include "host/stats/strata.hpp"

namespace tercet {
namespace {

// The best draw or, if the sampler did not note their likelihoods, the best of a few thousand.
void find_best_fit(RunContext& context, Result& result) {
  const Draws& draws = result.draws;
  if (draws.has(trait_log_like)) {
    PointCloud cloud = draws.cloud();
    const std::span<const double> log_like = draws.trait(trait_log_like);
    const auto best =
        static_cast<u32>(index_of_largest(draws.device(), log_like.data(), draws.count()));
    cloud.parameters.push_back(log_like);
    result.best_fit = cloud.fetch(list_of(Buffer<u32>(draws.device(), {&best, 1})));
    result.best_log_like = result.best_fit.back();
    result.best_fit.pop_back();
    return;
  }
  const Draws some = draws.take(list_of(spread_rows(draws.cloud(), 4093)));
  std::vector<std::size_t> all(some.count());
  std::iota(all.begin(), all.end(), 0);
  const Evaluations at = context.evaluate_draws(some, all);
  const auto highest = std::ranges::max_element(at.log_like);
  result.best_log_like = *highest;
  for (int i = 0; i < some.dim(); ++i)
    result.best_fit.push_back(some.parameter(i)[highest - at.log_like.begin()]);
}

// The backend may die before the result does.
void bring_to_host(const RunContext& context, Draws& draws, Draws& outputs) {
  constexpr i64 draws_for_sketches = 4001;  // A prime, so as not to keep step with the chains.
  if (context.wants_draws() || draws.device().is_host()) {
    draws = std::move(draws).moved_to(host_device());
    outputs = std::move(outputs).moved_to(host_device());
  } else {
    const Buffer<u32> rows = spread_rows(draws.cloud(), draws_for_sketches);
    draws = draws.take(list_of(rows));
    outputs = outputs.take(list_of(rows));
  }
}

// The draws of a regression's own samplers are not searched for modes.
Mode single_mode(std::span<const Marginal> marginals) {
  Mode mode = {0, 1, 0, {}, {}, {}};
  for (const Marginal& marginal : marginals) {
    mode.center.push_back(marginal.mean);
    mode.center_err.push_back(marginal.mcse);
    mode.sd.push_back(marginal.sd);
  }
  return mode;
}

// A floor well above the draws' own error also says that their ESS is too high.
void apply_error_floors(std::span<const ErrorFloor> floors, std::span<Marginal> parameters,
                        std::span<Marginal> outputs) {
  for (std::size_t i = 0; i < floors.size(); ++i) {
    Marginal& marginal = i < parameters.size() ? parameters[i] : outputs[i - parameters.size()];
    if (floors[i].mcse > 1.5 * marginal.mcse)
      marginal.ess_bulk = std::min(marginal.ess_bulk, std::pow(marginal.sd / floors[i].mcse, 2));
    marginal.mcse = std::max(marginal.mcse, floors[i].mcse);
    marginal.mcse_sd = std::max(marginal.mcse_sd, floors[i].mcse_sd);
  }
}

// A run that a limit has cut short backs its errors only if its chains or its final importance
// draws have passed every other rule. An improper posterior has nothing to be in error about.
void withdraw_unbacked_errors(Result& result) {
  const auto limits = std::ranges::count_if(result.findings, is_limit, &Finding::rule);
  const bool is_finished = result.draws.weights().empty() || result.importance_draws > 0;
  const bool is_improper = std::ranges::count(result.findings, Rule::improper, &Finding::rule) > 0;
  if (!is_improper && (limits == 0 || (is_finished && limits == std::ssize(result.findings))))
    return;
  for (Marginal& marginal : result.marginals) marginal.mcse = marginal.mcse_sd = not_applicable;
  for (Mode& mode : result.modes) {
    mode.weight_err = not_applicable;
    std::ranges::fill(mode.center_err, not_applicable);
  }
  result.log_z_err = not_applicable;
}

void require_feasible(const RunContext& context) {
  const Settings& settings = context.settings;
  const bool keeps_all_draws = !expected_sampler(context.target, settings).thins_long_runs;
  if (keeps_all_draws &&
      settings.ess_target() * context.target.values_per_draw() > max_stored_values) {
    throw InputError(fmt::format(
        "--ess {:g} passes the limit of {} stored values. Lower it, or use --sampler hmc.",
        settings.ess_target(), max_stored_values));
  }
  if (keeps_all_draws) require_room(context, settings.ess_target(), 1);
  if (settings.log_z_err) require_evidence(context.target, "--log-z-err");
  if (const int i = context.target.scanned(); i >= 0 && !settings.start) {
    const Parameter& scanned = context.target.parameters[i];
    const Interval range = value_range(scanned.prior, 4);
    // Chains cannot be trusted to find the best of many peaks, and only a search could check them.
    if (range.high - range.low > 4 * scanned.scan_step)
      require_proper(context.target, "A period search");
  }
}

}  // namespace

Result sample(RunContext& context) {
  const bool calls_likelihood =
      !expected_sampler(context.target, context.settings).needs_regression;
  if (calls_likelihood) {
    context.backend.load();
    require_feasible(context);
  }
  Result result = run_plan(context);
  context.record_costs(result);
  if (!calls_likelihood) {
    result.modes = {single_mode(result.marginals)};
    return result;
  }
  const Stopwatch check_clock;
  const double first_seconds = result.sampling_seconds;
  verify(context, result);
  // Where SMC takes over, its time counts as sampling.
  result.check_seconds =
      std::max(0.0, check_clock.seconds() - (result.sampling_seconds - first_seconds));
  OutputSummary outputs =
      context.target.record ? summarize_outputs(context, result) : OutputSummary();
  apply_error_floors(result.error_floors, result.marginals, outputs.marginals);
  if (result.findings.empty()) review_priors(context.target, result);
  wrap_periodic(context.target, result.draws);
  find_best_fit(context, result);
  result.check_calls = context.calls() - result.likelihood_calls;
  bring_to_host(context, result.draws, outputs.draws);
  if (context.target.record) show_outputs(context.target, outputs, result);
  if (result.findings.empty()) review_moments(context.target.shown_names(), result);
  withdraw_unbacked_errors(result);
  return result;
}

}  // namespace tercet
