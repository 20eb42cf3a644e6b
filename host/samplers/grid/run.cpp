#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "host/samplers/grid/quadrature.hpp"
#include "host/samplers/grid/rejection.hpp"
#include "host/samplers/grid/run.hpp"
#include "host/stats/mode_map.hpp"
#include "host/stats/weighted.hpp"

namespace tercet {
namespace {

constexpr double most_cut = 1e-5;
// A survey drops the draws that the priors cut off. Beyond this share, most would be wasted.
constexpr double most_survey_cut = 0.95;
// This floor on the error also covers that of the supernova distances.
constexpr double least_log_z_err = 2e-5;
// So many draws are enough to show a mode that holds 0.1%.
constexpr double fewest_draws = 50000;

// Moments come from the quadrature, with its relative error, and quantiles from the draws.
Marginal exact_marginal(const Quadrature& quadrature, const Draws& draws, int i, double error) {
  const std::span<const double> weights = quadrature.nodes.weights();
  const std::span<const double> values = quadrature.nodes.parameter(i);
  const std::vector<double>& variances = quadrature.variances[i];
  Marginal marginal = summarize_weighted(draws.device(), draws.parameter(i), {});
  double shift = 0;
  double square = 0;
  for (std::size_t k = 0; k < values.size(); ++k) {
    const double offset = values[k] - marginal.mean;
    shift += weights[k] * offset;
    square += weights[k] * (offset * offset + (variances.empty() ? 0 : variances[k]));
  }
  marginal.mean += shift;
  marginal.sd = std::sqrt(square - shift * shift);
  marginal.mcse = marginal.mcse_sd = error * marginal.sd;
  return marginal;
}

// Weights come from the quadrature, and centres and widths from the draws.
std::vector<Mode> exact_modes(const Target& target, const Quadrature& quadrature,
                              const Draws& draws, double error) {
  const ModeMap map(target, draws.cloud());
  std::vector<Mode> modes = map.summarize(draws.cloud());
  const PointCloud nodes = quadrature.nodes.cloud();
  const std::vector<double> weights = shares_by_label(nodes, map.label(nodes));
  for (Mode& mode : modes) {
    mode.weight = weights[mode.label];
    // A border where no draw fell may still cut off the weight of a few.
    const double border = std::hypot(map.border_error(mode.label), 1.0 / draws.count());
    mode.weight_err = map.label_count() > 1 ? std::hypot(error, border) : 0;
  }
  std::ranges::stable_sort(modes, std::greater(), &Mode::weight);
  return modes;
}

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

// A result with the mesh's ln Z and at least `fewest` draws, and the share that the priors kept.
std::pair<Result, double> draw_from_mesh(RunContext& context, const Mesh& mesh, double fewest) {
  const auto wanted = static_cast<i64>(std::ceil(std::max(context.settings.ess_target(), fewest)));
  auto [draws, share] = draw_by_rejection(context, mesh, wanted);
  context.mark_sampled();
  Result result;
  result.sampler = Sampler::grid;
  if (const auto limit = context.limit_reached(); limit && draws.count() < wanted)
    result.findings.push_back(*limit);
  const auto dim = static_cast<int>(context.target.axes(Space::collapsed).size());
  result.method = fmt::format("{} nodes in {} of {} parameters, then {} independent draws",
                              mesh.evaluated_cells * GridCell::node_count(dim), dim, context.dim(),
                              draws.count());
  result.log_z = mesh.log_z;
  result.draws = std::move(draws);
  return {std::move(result), share};
}

// For one of a survey's many data sets. The mesh gives only ln Z and a ceiling, and all else comes
// from exact draws under that ceiling. So the mesh may be coarse, and priors may cut the
// amplitudes.
Result run_coarse_grid(RunContext& context) {
  const Mesh mesh = build_mesh(context, Fineness::coarse);
  const Quadrature checked = evaluate_nodes(context, typical_cells(mesh));
  require_exact_integral(context.target, checked, most_survey_cut);
  auto [result, share] = draw_from_mesh(context, mesh, least_ess);
  const Draws& draws = result.draws;
  // The share of the draws that the priors keep is binomial, and one more might have been cut.
  const auto count = static_cast<double>(draws.count());
  result.log_z += std::log(share);
  result.log_z_err = std::hypot(mesh.relative_error / share + checked.rounding_error,
                                std::sqrt((1 - share + 1 / count) / count));
  for (int i = 0; i < context.dim(); ++i)
    result.marginals.push_back(summarize_weighted(draws.device(), draws.parameter(i), {}));
  result.modes = ModeMap(context.target, draws.cloud()).summarize(draws.cloud());
  return std::move(result);
}

}  // namespace

Result run_grid(RunContext& context) {
  for (const Parameter& parameter : context.target.parameters) {
    if (parameter.prior.periodic)
      throw GridRefusal(fmt::format("it has no periodic axes, as {} needs", parameter.name));
  }
  if (context.settings.is_survey && !context.settings.log_z_err) return run_coarse_grid(context);
  const Mesh mesh = build_mesh(context);
  const Quadrature quadrature = evaluate_nodes(context, mesh);
  require_exact_integral(context.target, quadrature, most_cut);

  const double error = std::max(
      least_log_z_err, mesh.relative_error + quadrature.total_cut + quadrature.rounding_error);
  if (error > context.settings.log_z_err.value_or(infinity()))
    throw GridRefusal("its error is above --log-z-err");

  Result result = draw_from_mesh(context, mesh, fewest_draws).first;
  result.log_z_err = error;
  result.marginals.resize(context.dim());
  context.device().share(context.dim(), [&](int i) {
    result.marginals[i] = exact_marginal(quadrature, result.draws, i, result.log_z_err);
  });
  result.modes = exact_modes(context.target, quadrature, result.draws, result.log_z_err);
  return result;
}

}  // namespace tercet
