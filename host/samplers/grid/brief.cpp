#include "host/samplers/grid/brief.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "host/samplers/grid/quadrature.hpp"
#include "host/samplers/grid/rejection.hpp"
#include "host/stats/mode_map.hpp"
#include "host/stats/weighted.hpp"

namespace tercet {
namespace {

// Beyond it most draws would be wasted.
constexpr double most_brief_cut = 0.95;

// A few cells, picked by mass, whose nodes stand for all in the checks.
Mesh typical_cells(const Mesh& mesh) {
  constexpr int count = 64;
  std::vector<double> masses;
  masses.reserve(mesh.cells.size());
  for (const GridCell& cell : mesh.cells) masses.push_back(std::exp(cell.log_mass - mesh.log_z));
  Mesh typical;
  typical.log_z = std::log(count);
  for (const std::size_t pick : resample(masses, count, 0.5)) {
    GridCell& cell = typical.cells.emplace_back(mesh.cells[pick]);
    cell.log_volume -= cell.log_mass;
  }
  return typical;
}

}  // namespace

Result run_brief_grid(RunContext& context) {
  const Mesh mesh = build_mesh(context, Fineness::coarse);
  const Quadrature checked = evaluate_nodes(context, typical_cells(mesh));
  require_exact_integral(context.target, checked, most_brief_cut);
  const auto wanted =
      static_cast<i64>(std::ceil(std::max(context.settings.ess_target(), least_ess)));
  auto [draws, share] = draw_by_rejection(context, mesh, wanted);
  context.mark_sampled();

  Result result;
  result.sampler = Sampler::grid;
  if (const auto limit = context.limit_reached(); limit && draws.count() < wanted)
    result.findings.push_back(*limit);
  // The share of the draws that the priors keep is binomial, and one more might have been cut.
  const auto count = static_cast<double>(draws.count());
  result.log_z = mesh.log_z + std::log(share);
  result.log_z_err = std::hypot(mesh.relative_error / share + checked.rounding_error,
                                std::sqrt((1 - share + 1 / count) / count));
  for (int i = 0; i < context.dim(); ++i)
    result.marginals.push_back(summarize_weighted(draws.device(), draws.parameter(i), {}));
  result.modes = ModeMap(context.target, draws.cloud()).summarize(draws.cloud());
  result.method = describe_grid(context.target, mesh, draws.count());
  result.draws = std::move(draws);
  return result;
}

}  // namespace tercet
