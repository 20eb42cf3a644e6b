#include "host/inference/tails.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "host/samplers/mode_search.hpp"
#include "host/stats/particles.hpp"
#include "host/stats/some_names.hpp"
#include "host/stats/weighted.hpp"

namespace tercet {
namespace {

// Whether the mass in each decade of distance stops falling along this coordinate.
bool is_endless(const Prior& prior, double side, const std::function<double(double)>& density_at,
                double width) {
  const bool is_linear = !prior.has_low() && !prior.has_high();
  const double far = is_linear ? 1e14 * width : 120;
  const double near = is_linear ? 1e8 * width : 60;
  const double at_far = density_at(side * far) + std::log(far / width);
  return at_far > density_at(0) - 40 &&
         at_far > density_at(side * near) + std::log(near / width) - 0.5;
}

}  // namespace

std::optional<Finding> judge_propriety(RunContext& context, const Result& result) {
  constexpr int most_probed = 64;
  const Target& target = context.target;
  const TransportMap& map = context.mode_search->candidates.front().map;
  for (int i = 0, probed = 0; i < target.dim(); ++i) {
    const Parameter& parameter = target.parameters[i];
    const Prior& prior = parameter.prior;
    if (prior.kind != PriorKind::flat || parameter.is_centered) continue;
    // Chains on an endless ridge spread until rounding stops them.
    const double width = map.width()[i];
    const double slope = std::abs(prior.from_unconstrained(map.center()[i]).natural_slope);
    const Marginal& marginal = result.marginals[i];
    const double spread = (marginal.q95 - marginal.q05) / (width * slope);
    if (spread > (result.findings.empty() ? 1e10 : 1e7))
      return Finding{Rule::improper, parameter.name};
    if (++probed > most_probed) continue;
    const auto density_at = [&](double offset) {
      Evaluations at = context.allocate_points(Space::natural, 1);
      double log_prior = 0;
      for (int j = 0; j < target.dim(); ++j) {
        const Unconstrained<double> placed =
            target.parameters[j].prior.from_unconstrained(map.center()[j] + (j == i ? offset : 0));
        at.point(0)[j] = placed.natural;
        log_prior += placed.log_density;
      }
      context.evaluate(at);
      return at.log_like[0] + log_prior;
    };
    try {
      if (is_endless(prior, 1, density_at, width) || is_endless(prior, -1, density_at, width))
        return Finding{Rule::improper, parameter.name};
    } catch (const ModelError&) {
      // A model need not be defined so far from its posterior.
    }
  }
  return std::nullopt;
}

// A generalised Pareto tail of shape k has moments of order below 1 / k. A mean's error needs the
// second, and from k = 0.7 on no practical sample fixes the mean (Vehtari et al. 2024).
void review_moments(std::span<const std::string> names, Result& result) {
  constexpr std::size_t most_draws = 40000;
  const Draws& draws = result.draws;
  std::vector<std::size_t> picks;
  std::vector<std::string> no_mean;
  std::vector<std::string> no_sd;
  for (int i = 0; i < draws.dim(); ++i) {
    Marginal& marginal = result.marginals[i];
    // The central 90% of a normal spans 3.3 sds.
    const double range = marginal.q95 - marginal.q05;
    if (!(range > 0 && (marginal.sd > range / 2.7 || marginal.mcse_sd > 3 * marginal.mcse)))
      continue;
    if (picks.empty())
      picks = spread_indices(draws.count(), draws.weights(),
                             std::min<std::size_t>(most_draws, draws.count()));
    std::vector<double> distances(picks.size());
    std::ranges::transform(picks, distances.begin(), [&](std::size_t k) {
      return std::abs(draws.parameter(i)[k] - marginal.q50);
    });
    const auto shape_between = [&](double near, double far) {
      return std::log(quantile_of(distances, 1 - far) / quantile_of(distances, 1 - near)) /
             std::log(near / far);
    };
    // A power law shows at every depth, where a floor under a peak does not. Chains cut off the
    // farthest tail, so the nearer part counts too, less a margin for log-normal tails.
    const double nearer = shape_between(1 / 25.0, 1 / 400.0);
    if (!(nearer > 0.35 && shape_between(1 / 200.0, 1 / 2000.0) > 0.3 * std::max(1.0, nearer)))
      continue;
    const double k = std::max(pareto_k(distances), nearer - 0.1);
    if (!(k > 0.5 && k < infinity())) continue;
    marginal.sd = marginal.mcse_sd = marginal.mcse = not_applicable;
    if (k > most_pareto_k) marginal.mean = not_applicable;
    (k > most_pareto_k ? no_mean : no_sd).push_back(names[i]);
  }
  if (!no_mean.empty())
    result.notes.push_back(
        fmt::format("The tails of {} are too heavy for a mean or an sd. Use the quantiles.",
                    some_names(no_mean)));
  if (!no_sd.empty())
    result.notes.push_back(fmt::format(
        "The tails of {} are too heavy for an sd. Use the quantiles.", some_names(no_sd)));
}

}  // namespace tercet
