#include "host/samplers/nested/importance.hpp"

#include <algorithm>
#include <cmath>

#include "host/diagnostics/weighted.hpp"
#include "host/samplers/log_sum.hpp"
#include "host/samplers/state/stage.hpp"
#include "host/samplers/storage.hpp"

namespace tercet {
namespace {

constexpr int most_attempts = 4;
constexpr int draws_per_launch = 1 << 17;
constexpr double least_efficiency = 0.002;

// Of the estimate's variance, the share that one draw brings. If it is large, so is the doubt
// about that variance.
double largest_variance_share(const std::vector<double>& weights, double ess) {
  return std::pow(std::ranges::max(weights), 2) * ess;
}

ImportanceSample attempt(RunContext& context, const Proposal& proposal, ImportanceGoal goal,
                         ImportanceDraws& draws, double& wanted) {
  const double most =
      std::floor(std::min(max_stored_values / (context.dim() + 2.0), draws_that_fit(context, 2)));
  ImportanceSample result;
  WeightedPoints& sample = result.sample;
  if (draws.log_weights.empty()) wanted = std::min(goal.ess, most);
  for (;;) {
    // Room for the usual shortfall too, since growing costs a copy.
    if (draws.log_weights.empty())
      draws.reserve(static_cast<std::size_t>(std::min(1.5 * wanted, most)), context.dim());
    while (draws.log_weights.size() < wanted &&
           (draws.log_weights.empty() || !context.limit_reached())) {
      const double per_launch = std::min<i64>(draws_per_launch, context.calls_per_launch());
      const double count = std::min(per_launch, std::ceil(wanted - draws.log_weights.size()));
      proposal.append_draws(context, static_cast<int>(count), draws);
      context.report("importance sampling", draws.log_weights.size() / wanted);
    }
    const auto count = static_cast<double>(draws.log_weights.size());
    auto [weights, log_sum] = normalize(draws.log_weights);
    if (log_sum == -infinity()) return {.sample = {}, .mixture_failed = true};
    const double ess = kish_ess(weights);
    sample.weights = std::move(weights);
    sample.log_z = log_sum - std::log(count);
    sample.log_z_err = std::sqrt(std::max(0.0, 1 / ess - 1 / count));
    const double growth = std::max(goal.ess / ess, std::pow(sample.log_z_err / goal.log_z_err, 2));

    const double largest_share = largest_variance_share(sample.weights, ess);
    const bool dominated = largest_share > 0.1;
    if (growth <= 1 || dominated) result.pareto_k = pareto_k(sample.weights);
    result.mixture_failed = ess < least_efficiency * count ||
                            (dominated && result.pareto_k > most_pareto_k) ||
                            (growth <= 1 && largest_share > 0.25);
    if (growth <= 1 + 1e-9 || result.mixture_failed) return result;
    if (auto limit = count >= most ? storage_limit() : context.limit_reached()) {
      sample.findings.push_back(*limit);
      return result;
    }
    wanted = std::min({1.03 * growth * count, 4 * count, most});
  }
}

}  // namespace

ImportanceSample draw_by_importance(RunContext& context, Proposal& proposal, ImportanceGoal goal) {
  int attempts = 1;
  double wanted = 0;
  ImportanceDraws draws;
  Stage stage(context, "importance-" + std::to_string(proposal.run()), [&](Fields& fields) {
    fields("attempts", attempts);
    fields("wanted", wanted);
    fields("proposal", proposal);
    fields("points", draws.points);
    fields("log_weights", draws.log_weights);
    fields("log_like", draws.log_like);
    const std::size_t count = draws.log_weights.size();
    fields.require(draws.points.size() == count * context.dim() && draws.log_like.size() == count);
  });
  for (;; ++attempts) {
    ImportanceSample result = attempt(context, proposal, goal, draws, wanted);
    if (!result.mixture_failed || attempts >= most_attempts || context.limit_reached()) {
      stage.finish();
      result.sample.points = std::move(draws.points);
      result.sample.log_like = std::move(draws.log_like);
      return result;
    }
    proposal.adapt(draws);
    draws = {};
  }
}

}  // namespace tercet
