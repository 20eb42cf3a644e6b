#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "host/samplers/grid/brief.hpp"
#include "host/samplers/grid/quadrature.hpp"
#include "host/samplers/grid/rejection.hpp"
#include "host/samplers/grid/run.hpp"
#include "host/stats/mode_map.hpp"
#include "host/stats/weighted.hpp"

namespace tercet {
namespace {

constexpr double most_cut = 1e-5;
// Covers the error of the supernova distances too.
constexpr double least_log_z_err = 2e-5;
// Enough to show a mode that holds 0.1%.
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

}  // namespace

Result run_grid(RunContext& context) {
  for (const Parameter& parameter : context.target.parameters) {
    if (parameter.prior.periodic)
      throw GridRefusal(fmt::format("it has no periodic axes, as {} needs", parameter.name));
  }
  if (context.settings.brief && !context.settings.log_z_err) return run_brief_grid(context);
  const auto wanted =
      static_cast<i64>(std::ceil(std::max(context.settings.ess_target(), fewest_draws)));
  const Mesh mesh = build_mesh(context);
  const Quadrature quadrature = evaluate_nodes(context, mesh);
  require_exact_integral(context.target, quadrature, most_cut);

  const double error = std::max(
      least_log_z_err, mesh.relative_error + quadrature.total_cut + quadrature.rounding_error);
  if (error > context.settings.log_z_err.value_or(infinity()))
    throw GridRefusal("its error is above --log-z-err");

  Result result;
  result.sampler = Sampler::grid;
  result.draws = draw_by_rejection(context, mesh, wanted).draws;
  context.mark_sampled();
  if (const auto limit = context.limit_reached(); limit && result.draws.count() < wanted) {
    result.findings.push_back(*limit);
  }
  result.log_z = mesh.log_z;
  result.log_z_err = error;
  result.marginals.resize(context.dim());
  context.device().share(context.dim(), [&](int i) {
    result.marginals[i] = exact_marginal(quadrature, result.draws, i, result.log_z_err);
  });
  result.modes = exact_modes(context.target, quadrature, result.draws, result.log_z_err);
  result.method = describe_grid(context.target, mesh, result.draws.count());
  return result;
}

}  // namespace tercet
