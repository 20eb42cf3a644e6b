#include "host/inference/plan.hpp"

#include "host/base/refuse.hpp"
#include "host/inference/mode_search.hpp"
#include "host/models/linear/regression.hpp"
#include "host/samplers/ensemble/run.hpp"
#include "host/samplers/frugal/run.hpp"
#include "host/samplers/grid/mesh.hpp"
#include "host/samplers/grid/run.hpp"
#include "host/samplers/grid/scan.hpp"
#include "host/samplers/hamiltonian/run.hpp"
#include "host/samplers/nested/run.hpp"

namespace tercet {
namespace {

// Nested sampling's cost grows about as the fourth power of the dimension.
constexpr int most_nested_parameters = 40;
// With more parameters, NUTS on finite differences needs fewer calls than walkers do.
constexpr int most_walker_parameters = 40;
// With so many numbers in the data, a call takes tens of microseconds and nested sampling seconds.
constexpr double least_frugal_data = 1e5;

enum class Method { ensemble, gradients, grid, frugal, nested };

// A method is tried only if the one before it gave up, or left a fault that this one can mend.
struct PlanStep {
  Method method;
  std::string reason;  // Why it suits the posterior.
};

// The frugal plan is not for a period search, which needs the scan, nor for a user who has given
// any of nested sampling's own options.
bool saves_calls(const Target& target, const Settings& settings) {
  const bool is_costly = settings.sampler == Sampler::automatic &&
                         target.data_size >= least_frugal_data && !target.smooth;
  return settings.frugal.value_or(is_costly) && target.is_proper() && target.scanned() < 0 &&
         !settings.classic && !settings.live_points && !settings.walk_steps && !settings.dlogz;
}

// The plan of `auto`.
std::vector<PlanStep> plan_for(const Target& target, const Settings& settings) {
  using enum Method;
  if (!target.is_proper() && !target.has_gradient && target.dim() <= most_walker_parameters)
    return {
        {ensemble, "there is no gradient, and no proper prior from which to compute an evidence"}};
  if (!target.is_proper())
    return {{gradients, "a prior is improper or centred, so there is no evidence to compute"}};
  if (target.dim() > most_nested_parameters)
    return {
        {gradients,
         fmt::format(
             "{} parameters are too many to explore by nested sampling, so there is no evidence",
             target.dim())}};

  const PlanStep last_resort = {
      gradients, "nested sampling found one mode but failed its checks, so there is no evidence"};
  if (saves_calls(target, settings))
    return {{frugal, "with it a slow likelihood needs fewer calls"},
            {nested, "with it a slow likelihood needs fewer calls"},
            last_resort};
  if (target.smooth)
    return {{grid, "with so few parameters it is exact and sees every mode"},
            {nested, ""},
            last_resort};
  return {{nested, "the likelihood may have features that a grid would step over"}, last_resort};
}

// Chains cannot mend a limit, a failed scan or several modes, and give no evidence.
bool chains_could_mend(const RunContext& context, const Result& result) {
  return !result.findings.empty() && result.modes.size() == 1 && context.target.scanned() < 0 &&
         !context.limit_reached() && !context.settings.log_z_err;
}

// In a period search, the grid's scan adds a component at each peak, and then checks the answer.
Result run_nested_with_scan(RunContext& context) {
  Scan scan;
  Result result = run_nested(context, [&] { return (scan = scan_for_peaks(context)).peaks; });
  result.findings.insert(result.findings.end(), scan.findings.begin(), scan.findings.end());
  if (result.findings.empty()) result.findings = compare_with_scan(scan, context.target, result);
  return result;
}

Result run_method(RunContext& context, Method method) {
  switch (method) {
    case Method::ensemble:
      return run_ensemble(context);
    case Method::gradients:
      return run_hamiltonian(context, Sampler::automatic);
    case Method::grid:
      return run_grid(context);
    case Method::frugal:
      return run_frugal(context);
    case Method::nested:
      break;
  }
  return run_nested_with_scan(context);
}

std::string note_on_choice(Sampler chosen, const std::string& reason) {
  if (chosen == Sampler::hmc)
    return fmt::format("Chose HMC: {}. In warm-up it did better than NUTS.", reason);
  return fmt::format("Chose {}: {}.",
                     chosen == Sampler::nuts     ? "NUTS"
                     : chosen == Sampler::grid   ? "the grid"
                     : chosen == Sampler::nested ? "nested sampling, not a grid"
                                                 : "the ensemble sampler",
                     reason);
}

Result run_steps(RunContext& context, std::vector<PlanStep> steps) {
  std::vector<std::string> notes;
  for (auto step = steps.begin();; ++step) {
    try {
      Result result = run_method(context, step->method);
      if (steps.back().method == Method::gradients && step + 1 != steps.end() &&
          step->method != Method::grid && chains_could_mend(context, result)) {
        step = steps.end() - 2;
        continue;
      }
      if (!step->reason.empty())
        notes.insert(notes.begin(), note_on_choice(result.sampler, step->reason));
      result.notes.insert(result.notes.begin(), notes.begin(), notes.end());
      return result;
    } catch (const GridRefusal& refusal) {
      step[1].reason = refusal.what();
    } catch (const FrugalRefusal& refusal) {
      notes.push_back(
          fmt::format("The frugal plan gave way to full nested sampling after {} calls: {}.",
                      context.calls(), refusal.what()));
    }
  }
}

// A regression's own samplers come first, unless its priors or the options rule them out.
Sampler chosen_sampler(const Target& target, const Settings& settings) {
  const linear::Regression* model = target.regression;
  if (model != nullptr && settings.log_z_err && !model->is_proper())
    refuse("--log-z-err needs proper priors, and one is flat.");
  const Sampler implied = implied_sampler(settings);
  if (model == nullptr && implied != Sampler::automatic && spec_of(implied).needs_regression)
    refuse("--sampler {} is for the model linear. Use --sampler auto.", implied.name);
  if (model == nullptr || settings.sampler != Sampler::automatic ||
      model->structure == linear::Structure::other)
    return implied;
  // The options that all chains share do not ask for NUTS here.
  Settings rest = settings;
  rest.chains = rest.warmup = rest.draws = std::nullopt;
  if (implied_sampler(rest) != Sampler::automatic ||
      (settings.log_z_err && !model->has_normal_priors()))
    return implied;
  return model->has_normal_priors() && implied == Sampler::automatic ? Sampler::direct
                                                                     : Sampler::gibbs;
}

}  // namespace

const SamplerSpec& expected_sampler(const Target& target, const Settings& settings) {
  const Sampler chosen = chosen_sampler(target, settings);
  if (chosen != Sampler::automatic) return spec_of(chosen);
  const Method first = plan_for(target, settings).front().method;
  return spec_of(first == Method::gradients  ? Sampler::nuts
                 : first == Method::ensemble ? Sampler::ensemble
                                             : Sampler::nested);
}

double expected_ess(const Target& target, const Settings& settings) {
  const auto own = expected_sampler(target, settings).ess_target;
  return own != nullptr ? own(target, settings) : settings.ess_target();
}

Result run_plan(RunContext& context) {
  const Sampler sampler = chosen_sampler(context.target, context.settings);
  if (sampler == Sampler::automatic)
    return run_steps(context, plan_for(context.target, context.settings));
  if (sampler == Sampler::nested && saves_calls(context.target, context.settings))
    return run_steps(context, {{Method::frugal, ""}, {Method::nested, ""}});
  if (sampler == Sampler::nested) return run_nested_with_scan(context);
  const SamplerSpec& spec = spec_of(sampler);
  if (spec.jumps_between_modes != nullptr && spec.jumps_between_modes(context.settings))
    context.mode_search = search_for_modes(context);
  Result result = spec.run(context);
  result.sampler = sampler;
  return result;
}

}  // namespace tercet
