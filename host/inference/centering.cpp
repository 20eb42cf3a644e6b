#include "host/inference/centering.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "host/samplers/hamiltonian/warmup.hpp"
#include "host/samplers/registry.hpp"
#include "host/samplers/unconstrained.hpp"

namespace tercet {
namespace {

constexpr int pilot_chains = 16;
constexpr int pilot_warmup = 45;
constexpr int pilot_depth = 5;
// The ratio of the data's precision to the prior's, above which the centred form has the weaker
// funnel. The two forms tie near 1, and the non-centred one can be drawn from.
constexpr double least_precision_ratio = 3;

Particles pilot_draws(RunContext& context) {
  const HamiltonianPlan plan = {.sampler = Sampler::nuts,
                                .chains = pilot_chains,
                                .chains_per_superchain = 1,
                                .first_phase = WarmupPhase::approach,
                                .warmup = pilot_warmup,
                                .draws = 1,
                                .metric = MetricKind::diagonal,
                                .max_depth = pilot_depth,
                                .target_accept = 0.8,
                                .retunes = false,
                                .can_curve = false};
  HamiltonianChains chains(context, pilot_chains);
  Warmup(context, plan, chains).run();
  Draws draws(context.dim(), pilot_chains, 1);
  chains.advance(1, {pilot_depth}, draws.sink(0));
  std::vector<u32> rows(pilot_chains);
  std::iota(rows.begin(), rows.end(), 0);
  return particles_of(context.target, draws, rows);
}

// For x = mu + tau z, the curvature of the log likelihood in z is that ratio (Papaspiliopoulos,
// Roberts and Skold 2007). One step of random signs in all z estimates the Hessian's diagonal
// (Hutchinson 1990). Returns its lower quartile over the draws, since a tau that may be small makes
// the centred form a funnel.
std::vector<double> precision_ratios(RunContext& context, const Particles& draws) {
  constexpr double step = 1e-4;
  const int dim = context.dim();
  Evaluations at = context.allocate_points(Space::unconstrained, 2 * pilot_chains);
  for (int k = 0; k < pilot_chains; ++k) {
    Random random(0, Purpose::search, k, 0);
    for (int i = 0; i < dim; ++i) {
      const double move =
          context.target.parameters[i].can_be_centered ? step * (2 * random.below(2) - 1) : 0;
      at.point(2 * k)[i] = draws.point(k)[i] - move;
      at.point(2 * k + 1)[i] = draws.point(k)[i] + move;
    }
  }
  context.evaluate(at);
  std::vector<double> ratios(dim);
  for (int i = 0; i < dim; ++i) {
    if (!context.target.parameters[i].can_be_centered) continue;
    std::vector<double> curvatures(pilot_chains);
    for (int k = 0; k < pilot_chains; ++k) {
      const double curvature = (at.extras_of(2 * k)[i] - at.extras_of(2 * k + 1)[i]) /
                               (at.point(2 * k + 1)[i] - at.point(2 * k)[i]);
      curvatures[k] = std::isnan(curvature) ? 0 : std::abs(curvature - 1);
    }
    std::ranges::sort(curvatures);
    ratios[i] = curvatures[pilot_chains / 4];
  }
  return ratios;
}

}  // namespace

std::optional<Setup> choose_centering(const Setup& setup, const Settings& settings,
                                      ThreadPool& pool, Interrupt interrupt) {
  const Sampler sampler = implied_sampler(settings);
  const bool draws_from_prior = sampler == Sampler::nested || sampler == Sampler::grid ||
                                settings.tempering.value_or(false) || setup.target.scanned() >= 0;
  if (settings.classic || draws_from_prior ||
      std::ranges::none_of(setup.parameters, &Parameter::can_be_centered))
    return std::nullopt;
  const auto backend = setup.model->cpu_backend(setup, pool);
  const Settings own = {.seed = 0,
                        .max_seconds = settings.max_seconds,
                        .warmup = pilot_warmup,
                        .init = settings.init};
  RunContext context(setup.target, own, *backend, pool, {}, {interrupt});
  const std::vector<double> ratios = precision_ratios(context, pilot_draws(context));
  std::vector<bool> centered;
  for (const int i : free_indices(setup.parameters))
    centered.push_back(i >= 0 && ratios[i] > least_precision_ratio);
  if (std::ranges::count(centered, true) == 0) return std::nullopt;
  return setup.model->centered(setup, centered);
}

std::string note_on_centering(const Setup& declared, const Setup& centered) {
  std::vector<std::string> groups;
  int count = 0;
  for (std::size_t i = 0; i < declared.parameters.size(); ++i) {
    const Parameter& parameter = centered.parameters[i];
    if (parameter.is_centered == declared.parameters[i].is_centered) continue;
    ++count;
    const std::string stem = parameter.name.substr(0, parameter.name.find('['));
    if (groups.empty() || groups.back() != stem) groups.push_back(stem);
  }
  return fmt::format("Sampled {} value{} of {} in the centred form, since the data pin {} down.",
                     count, count > 1 ? "s" : "", fmt::join(groups, ", "),
                     count > 1 ? "them" : "it");
}

}  // namespace tercet
