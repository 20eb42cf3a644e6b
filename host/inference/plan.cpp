// Which sampler runs.
#include <fmt/core.h>

#include "host/samplers/frugal/run.hpp"
#include "host/samplers/grid/mesh.hpp"
#include "host/samplers/samplers.hpp"

namespace tercet {
namespace {

// Nested sampling's cost grows about as the fourth power of the dimension.
constexpr int most_nested_parameters = 40;
// Beyond it, NUTS on finite differences needs fewer calls than walkers do.
constexpr int most_walker_parameters = 40;
// Of numbers in the data, at which a call takes tens of microseconds and nested sampling many
// seconds.
constexpr double least_frugal_data = 1e5;

Result with_note(Result result, std::string note) {
  result.notes.insert(result.notes.begin(), std::move(note));
  return result;
}

// `reason` goes on from "Chose NUTS".
Result run_with_gradients(RunContext& context, std::string_view reason) {
  Result result = run_hamiltonian(context, Sampler::automatic);
  const bool is_hmc = result.sampler == Sampler::hmc;
  return with_note(std::move(result),
                   fmt::format("Chose {}{}{}", is_hmc ? "HMC" : "NUTS", reason,
                               is_hmc ? " In warm-up it did better than NUTS." : ""));
}

// A period search has its scan, and the options of nested sampling proper ask for that.
bool is_frugal(const RunContext& context) {
  const Settings& settings = context.settings;
  const bool is_costly = settings.sampler == Sampler::automatic &&
                         context.target.data_size >= least_frugal_data && !context.target.smooth;
  return settings.frugal.value_or(is_costly) && context.target.is_proper() &&
         context.target.scanned() < 0 && !settings.classic && !settings.live_points &&
         !settings.walk_steps && !settings.dlogz;
}

Result run_for_evidence(RunContext& context) {
  if (!is_frugal(context)) return run_nested(context);
  try {
    return run_frugal(context);
  } catch (const FrugalRefusal& refusal) {
    const std::string note =
        fmt::format("The frugal plan gave way to full nested sampling after {} calls: {}.",
                    context.calls(), refusal.what());
    return with_note(run_nested(context), note);
  }
}

Result run_automatic(RunContext& context) {
  const Target& target = context.target;
  if (!target.is_proper() && !target.has_gradient && target.dim() <= most_walker_parameters) {
    return with_note(run_ensemble(context, nullptr),
                     "Chose the ensemble sampler: there is no gradient, and no proper prior from "
                     "which to compute an evidence.");
  }
  if (!target.is_proper()) {
    return run_with_gradients(
        context, ": a prior is improper or centred, so there is no evidence to compute.");
  }
  if (!can_map_posterior(target)) {
    return run_with_gradients(context, fmt::format(": {} parameters are too many to explore by "
                                                   "nested sampling, so there is no evidence.",
                                                   target.dim()));
  }
  std::string why_not_grid = "the likelihood may have features that a grid would step over";
  if (is_frugal(context)) {
    why_not_grid = "calls are to be saved";
  } else if (target.smooth) {
    try {
      return with_note(run_grid(context),
                       "Chose the grid: with so few parameters it is exact and sees every mode.");
    } catch (const GridRefusal& refusal) {
      why_not_grid = refusal.what();
    }
  }
  Result nested = run_for_evidence(context);
  // More chains cannot mend a limit, a failed scan or several modes.
  if (nested.findings.empty() || nested.modes.size() > 1 || target.scanned() >= 0 ||
      context.limit_reached() || context.settings.log_z_err) {
    return with_note(std::move(nested),
                     fmt::format("Chose nested sampling, not a grid: {}.", why_not_grid));
  }
  return run_with_gradients(
      context,
      fmt::format(", with no evidence, after nested sampling found one mode but failed. {}",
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

}  // namespace

bool can_map_posterior(const Target& target) {
  return target.is_proper() && target.dim() <= most_nested_parameters;
}

Result run_chosen(RunContext& context, std::optional<Survey>& survey) {
  const Settings& settings = context.settings;
  switch (const Sampler sampler = implied_sampler(settings)) {
    case Sampler::automatic:
      return run_automatic(context);
    case Sampler::nuts:
    case Sampler::hmc:
      return run_hamiltonian(context, sampler);
    case Sampler::ensemble:
      if (!settings.classic && !settings.tempering.value_or(false))
        survey = survey_posterior(context);
      return run_ensemble(context, survey ? &*survey : nullptr);
    case Sampler::nested:
      return run_for_evidence(context);
    case Sampler::grid:
      return run_named_grid(context);
    default:
      throw InputError(fmt::format("--sampler {} is for the model linear. Use --sampler auto.",
                                   name_of(sampler)));
  }
}

}  // namespace tercet
