#include "host/samplers/grid/scan_check.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "host/samplers/grid/quadrature.hpp"

namespace tercet {
namespace {

// Up to this many scan steps, samplers that start from the prior meet every peak by themselves.
constexpr double most_blind_steps = 2000;

double share_within(const Draws& draws, int parameter, double center, double reach) {
  const std::span<const double> values = draws.parameter(parameter);
  double share = 0;
  for (std::size_t k = 0; k < values.size(); ++k) {
    if (std::abs(values[k] - center) > reach) continue;
    share += draws.weights.empty() ? 1.0 / values.size() : draws.weights[k];
  }
  return share;
}

Findings compare_with_grid(RunContext& context, const Draws& draws, int scanned) {
  const Parameter& parameter = context.target.parameters[scanned];
  const Quadrature grid = evaluate_nodes(context, build_mesh(context));
  if (grid.total_cut > 0.9) {
    throw GridRefusal(fmt::format("the prior of {} cuts off the highest peaks",
                                  context.target.parameters[grid.most_cut_parameter].name));
  }
  std::map<double, double> mass_by_step;
  for (i64 k = 0; k < grid.nodes.count(); ++k) {
    if (grid.nodes.weights[k] < 1e-9) continue;
    mass_by_step[std::round(grid.nodes.parameter(scanned)[k] / parameter.scan_step)] +=
        grid.nodes.weights[k] * (1 - grid.cut[k]);
  }
  double missed = 0;
  double where = 0;
  for (const auto& [step, mass] : mass_by_step) {
    const double center = step * parameter.scan_step;
    if (mass > std::max(missed, 0.5 * notable_mode_weight) &&
        share_within(draws, scanned, center, parameter.scan_step) < 0.25 * mass) {
      missed = mass;
      where = center;
    }
  }
  if (missed == 0) return {};
  return {
      {fmt::format(
           "The draws miss a peak near {} = {:.7g} that holds at least {:.1f}% of the posterior.",
           parameter.name, where, 100 * missed),
       "Use --sampler grid, or narrow the prior around that peak."}};
}

}  // namespace

Findings find_missed_peaks(RunContext& context, const Draws& draws) {
  const std::vector<Parameter>& parameters = context.target.parameters;
  const auto scanned =
      std::ranges::find_if(parameters, [](const Parameter& each) { return each.scan_step > 0; });
  if (scanned == parameters.end()) return {};
  try {
    return compare_with_grid(context, draws, static_cast<int>(scanned - parameters.begin()));
  } catch (const GridRefusal& refusal) {
    const Interval range = value_range(scanned->prior, 4);
    if (range.high - range.low < most_blind_steps * scanned->scan_step) return {};
    return {{fmt::format("The range of {} has too many peaks to search blindly, and no scan could "
                         "check the result: {}.",
                         scanned->name, refusal.what()),
             fmt::format("Change that, or narrow the prior of {}.", scanned->name)}};
  }
}

}  // namespace tercet
