#include <fmt/core.h>

#include "host/samplers/grid/mesh.hpp"
#include "host/samplers/grid/scan_check.hpp"
#include "host/samplers/samplers.hpp"

namespace tercet {
namespace {

Result run_automatic(RunContext& context) {
  try {
    Result result = run_grid(context);
    result.notes.emplace_back(
        "Chose the grid: with so few parameters it is exact and sees every mode.");
    return result;
  } catch (const GridRefusal& refusal) {
    Result result = run_nested(context);
    result.notes.push_back(fmt::format("Chose nested sampling, not a grid: {}.", refusal.what()));
    return result;
  }
}

Result run_chosen(RunContext& context) {
  switch (implied_sampler(context.settings)) {
    case Sampler::nuts:
      return run_nuts(context);
    case Sampler::ensemble:
      return run_ensemble(context);
    case Sampler::nested:
      return run_nested(context);
    case Sampler::grid:
      try {
        return run_grid(context);
      } catch (const GridRefusal& refusal) {
        throw InputError(fmt::format("--sampler grid: {}. Change that, or use --sampler nested.",
                                     refusal.what()));
      }
    default:
      return run_automatic(context);
  }
}

}  // namespace

Result sample(RunContext& context) {
  if (context.settings.ess_target() * context.dim() > max_stored_values) {
    throw InputError(fmt::format("--ess {:g} passes the limit of {} stored values. Lower it.",
                                 context.settings.ess_target(), max_stored_values));
  }
  Result result = run_chosen(context);
  context.record_costs(result);
  if (result.sampler != Sampler::grid && result.findings.empty()) {
    result.findings = find_missed_peaks(context, result.draws);
  }
  return result;
}

}  // namespace tercet
