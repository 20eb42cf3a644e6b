#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "host/samplers/grid/quadrature.hpp"
#include "host/samplers/grid/rejection.hpp"
#include "host/samplers/grid/run.hpp"
#include "host/samplers/grid/screened_mesh.hpp"
#include "host/stats/mode_map.hpp"
#include "host/stats/weighted.hpp"

namespace tercet {
namespace {

constexpr double most_cut = 1e-5;
// A survey drops the draws that the priors cut off. Beyond this share, most would be wasted.
constexpr double most_survey_cut = 0.95;
// This floor on the error also covers that of the supernova distances.
constexpr double least_log_z_err = 2e-5;

// The errors of a mean and an sd that come from sampling a floor. Each sample has a few nodes.
std::pair<double, double> floor_errors(const Floor& floor, const Quadrature& quadrature, int i,
                                       const Marginal& marginal) {
  const std::span<const double> weights = quadrature.nodes.weights().last(floor.nodes.size());
  const std::span<const double> values = quadrature.nodes.parameter(i).last(floor.nodes.size());
  double of_mean = 0;
  double of_variance = 0;
  for (std::size_t k = 0; k < values.size();) {
    double shift = 0;
    double square = 0;
    for (const std::size_t end = k + values.size() / floor.samples; k < end; ++k) {
      shift += weights[k] * (values[k] - marginal.mean);
      square += weights[k] * std::pow(values[k] - marginal.mean, 2);
    }
    of_mean += shift * shift;
    of_variance += square * square;
  }
  return {std::sqrt(of_mean), std::sqrt(of_variance) / (2 * marginal.sd)};
}

// Moments come from the quadrature, with its relative error, and quantiles from the draws. Where a
// floor holds most of the posterior, the draws may give the better moments too.
Marginal exact_marginal(const Mesh& mesh, const Quadrature& quadrature, const Draws& draws, int i,
                        double error) {
  const std::span<const double> weights = quadrature.nodes.weights();
  const std::span<const double> values = quadrature.nodes.parameter(i);
  const std::vector<double>& variances = quadrature.variances[i];
  const Marginal drawn = summarize_weighted(draws.device(), draws.parameter(i), {});
  Marginal marginal = drawn;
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
  if (mesh.floor.nodes.empty()) return marginal;
  const auto [of_mean, of_sd] = floor_errors(mesh.floor, quadrature, i, marginal);
  marginal.mcse += of_mean;
  marginal.mcse_sd += of_sd;
  // The draws' own error is too low if none of them fell on a light floor.
  return marginal.mcse * std::sqrt(draws.count()) > marginal.sd ? drawn : marginal;
}

// The floor counts by all its cells, since a light mode may hold none of its samples.
std::vector<double> exact_weights(const Target& target, const Mesh& mesh,
                                  const Quadrature& quadrature, const ModeMap& map) {
  PointCloud nodes = quadrature.nodes.cloud();
  std::vector<double> frequencies;
  std::vector<double> masses;
  if (!mesh.floor.cells.empty()) {
    const auto of_floor = std::ssize(mesh.floor.nodes);
    frequencies.assign(nodes.parameters[0].begin(), nodes.parameters[0].end() - of_floor);
    masses.assign(nodes.weights.begin(), nodes.weights.end() - of_floor);
    for (const GridCell& cell : mesh.floor.cells) {
      frequencies.push_back(target.parameters[0].prior.value(cell.low[0] + cell.width[0] / 2));
      masses.push_back(std::exp(cell.log_mass - mesh.log_z));
    }
    nodes = {{frequencies}, masses};
  }
  return shares_by_label(nodes, map.label(nodes));
}

// Weights come from the quadrature, and centres and widths from the draws.
std::vector<Mode> exact_modes(const Target& target, const Mesh& mesh, const Quadrature& quadrature,
                              const Draws& draws, double error) {
  const ModeMap map(target, draws.cloud());
  std::vector<Mode> modes = map.summarize(draws.cloud());
  const std::vector<double> weights = exact_weights(target, mesh, quadrature, map);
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
  typical.table = mesh.table;
  typical.log_z = std::log(count);
  for (const std::size_t pick : resample(masses, count, 0.5)) {
    GridCell& cell = typical.cells.emplace_back(mesh.cells[pick]);
    cell.log_volume -= cell.log_mass;
  }
  return typical;
}

// A result with the mesh's ln Z and draws, and the share that the priors kept.
std::pair<Result, double> draw_from_mesh(RunContext& context, const Mesh& mesh, Fineness fineness) {
  const double fewest = fewest_grid_draws(fineness);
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
  if (mesh.strips > 0)
    result.method = fmt::format("a periodogram of {} frequencies, {}", mesh.strips, result.method);
  result.log_z = mesh.log_z;
  result.draws = std::move(draws);
  return {std::move(result), share};
}

// For one of a survey's many data sets. The mesh gives only ln Z and a ceiling, and all else comes
// from exact draws under that ceiling. So the mesh may be coarse, and priors may cut the
// amplitudes.
Result run_coarse_grid(RunContext& context) {
  const Mesh mesh = build_screened_mesh(context, Fineness::coarse);
  const Quadrature checked = evaluate_nodes(context, typical_cells(mesh));
  require_exact_integral(context.target, checked, most_survey_cut);
  auto [result, share] = draw_from_mesh(context, mesh, Fineness::coarse);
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
  Mesh mesh = build_screened_mesh(context, Fineness::fine);
  if (mesh.strips > 0 && mesh.relative_error > context.settings.log_z_err.value_or(infinity()))
    mesh = build_mesh(context);
  const Quadrature quadrature = evaluate_nodes(context, mesh);
  require_exact_integral(context.target, quadrature, most_cut);

  const double error = std::max(
      least_log_z_err, mesh.relative_error + quadrature.total_cut + quadrature.rounding_error);
  if (error > context.settings.log_z_err.value_or(infinity()))
    throw GridRefusal("its error is above --log-z-err");

  Result result = draw_from_mesh(context, mesh, Fineness::fine).first;
  result.log_z_err = error;
  result.marginals.resize(context.dim());
  context.device().share(context.dim(), [&](int i) {
    result.marginals[i] = exact_marginal(mesh, quadrature, result.draws, i, result.log_z_err);
  });
  result.modes = exact_modes(context.target, mesh, quadrature, result.draws, result.log_z_err);
  return result;
}

}  // namespace tercet
