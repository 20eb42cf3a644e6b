#include "host/samplers/nested/importance.hpp"

#include <algorithm>
#include <cmath>

#include "host/samplers/stage.hpp"
#include "host/samplers/storage.hpp"
#include "host/stats/weighted.hpp"

namespace tercet {
namespace {

constexpr int most_attempts = 4;
constexpr int draws_per_launch = 1 << 17;
constexpr double least_efficiency = 0.002;

// Of the estimate's variance, the share that one draw brings. If it is large, so is the doubt
// about that variance.
double largest_variance_share(const WeightTotals& totals) { return 1 / totals.relative_squares; }

ImportanceSample attempt(RunContext& context, const Proposal& proposal, ImportanceGoal goal,
                         ImportanceDraws& draws, double& wanted) {
  const double most =
      std::floor(std::min(max_stored_values / (context.dim() + 2.0), draws_that_fit(context, 2)));
  ImportanceSample result;
  WeightedPoints& sample = result.sample;
  Device& device = context.device();
  sample.weights = Buffer<double>(device);
  if (draws.size() == 0) wanted = std::min(goal.ess, most);
  for (;;) {
    // At first there is room for the usual shortfall too, since growing costs a copy.
    const double room = std::min(draws.size() == 0 ? 1.5 * wanted : wanted, most);
    draws.reserve(static_cast<i64>(std::ceil(room)), context.dim());
    while (draws.size() < wanted && (draws.size() == 0 || !context.limit_reached())) {
      const double per_launch = std::min<i64>(draws_per_launch, context.calls_per_launch());
      const double count = std::min(per_launch, std::ceil(wanted - draws.size()));
      proposal.append_draws(context, static_cast<int>(count), draws);
      context.report("importance sampling", draws.size() / wanted);
    }
    const auto count = static_cast<double>(draws.size());
    sample.weights.reset(draws.size());
    const double log_sum = normalize(device, span_of(draws.log_weights), sample.weights.data());
    if (log_sum == -infinity()) return {.sample = {}, .mixture_failed = true};
    const WeightTotals totals = weigh(device, span_of(sample.weights));
    const double ess = totals.kish_ess();
    sample.log_z = log_sum - std::log(count);
    sample.log_z_err = std::sqrt(std::max(0.0, 1 / ess - 1 / count));
    const double growth = std::max(goal.ess / ess, std::pow(sample.log_z_err / goal.log_z_err, 2));

    const double largest_share = largest_variance_share(totals);
    const bool dominated = largest_share > 0.1;
    if (growth <= 1 || dominated) result.pareto_k = pareto_k(device, span_of(sample.weights));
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
  ImportanceDraws draws(context.device());
  Stage stage(context, "importance-" + std::to_string(proposal.run()), [&](Fields& fields) {
    fields("attempts", attempts);
    fields("wanted", wanted);
    fields("proposal", proposal);
    fields("points", draws.points);
    fields("log_weights", draws.log_weights);
    fields("log_like", draws.log_like);
    const i64 count = draws.size();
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
    draws = ImportanceDraws(context.device());
  }
}

}  // namespace tercet
