#include "host/samplers/importance.hpp"

#include <algorithm>
#include <cmath>

#include "host/samplers/storage.hpp"

namespace tercet {
namespace {

constexpr double most_variance_share = 0.1;

// The one test of importance weights. The errors rest on the sum of the squared weights, so they
// are in doubt if the largest weight makes up much of that sum, and more so if the weights' tail
// has a Pareto shape k above 1/2, where their variance is infinite (Vehtari et al. 2024). An
// unfinished sample is given up only if more draws cannot mend it.
bool are_uneven(double largest_share, double k, bool is_finished) {
  if (!is_finished) return largest_share > most_variance_share && k > most_pareto_k;
  return largest_share > (k > 0.5 ? 0.01 : most_variance_share);
}

}  // namespace

ImportanceGoal importance_goal(const Settings& settings) {
  return {.ess = std::max(settings.ess_target(), 5 * least_ess),
          .log_z_err = settings.log_z_err.value_or(infinity()),
          .is_wish = !settings.ess && !settings.log_z_err};
}

ImportanceSample::ImportanceSample(Device& device)
    : WeightedPoints{Buffer<double>(device), Buffer<double>(device), Buffer<double>(device)},
      log_weights(device) {}

WeightTotals ImportanceSample::normalize_weights() {
  weights.reset(size());
  log_z = normalize(weights.device(), span_of(log_weights), weights.data()) - std::log(size());
  const WeightTotals totals = weigh(weights.device(), span_of(weights));
  ess = totals.kish_ess();
  log_z_err = std::sqrt(std::max(0.0, 1 / ess - 1.0 / size()));
  return totals;
}

void draw_by_importance(RunContext& context, ImportanceGoal goal, ImportanceSample& sample,
                        const std::function<void(int)>& add_draws,
                        const std::function<std::optional<Finding>()>& limit_reached) {
  constexpr i64 most_per_launch = 1 << 17;
  const double most =
      std::floor(std::min(max_stored_values / (context.dim() + 2.0), draws_that_fit(context, 2)));
  double& planned = sample.planned_draws;
  const auto affordable = [&] { return goal.is_wish ? context.calls_within_limits() : infinity(); };
  if (planned == 0) planned = std::min({goal.ess, most, std::max(5 * least_ess, affordable())});
  for (;;) {
    // At first there is room for the usual shortfall too, since growing costs a copy.
    const auto room =
        static_cast<i64>(std::ceil(std::min(sample.size() == 0 ? 1.5 * planned : planned, most)));
    sample.points.reserve(room * context.dim());
    sample.log_weights.reserve(room);
    sample.log_like.reserve(room);
    while (sample.size() < planned && (sample.size() == 0 || !limit_reached())) {
      const double per_launch = std::min(most_per_launch, context.calls_per_launch());
      add_draws(static_cast<int>(std::min(per_launch, std::ceil(planned - sample.size()))));
      context.report("importance sampling", sample.size() / planned);
    }
    const auto count = static_cast<double>(sample.size());
    const double largest_share = 1 / sample.normalize_weights().relative_squares;
    const double growth =
        std::max(goal.ess / sample.ess, std::pow(sample.log_z_err / goal.log_z_err, 2));
    const bool is_finished =
        growth <= 1 + 1e-9 || (sample.ess > 2.5 * least_ess && affordable() < 0.3 * count);
    sample.is_uneven = sample.ess < goal.least_efficiency * count;
    if (sample.is_uneven) return;
    const std::optional<Finding> limit = is_finished     ? std::nullopt
                                         : count >= most ? storage_limit()
                                                         : limit_reached();
    if (is_finished || limit || largest_share > most_variance_share) {
      sample.pareto_k = pareto_k(sample.weights.device(), span_of(sample.weights));
      sample.is_uneven =
          !limit && (goal.has_chains ? is_finished && largest_share > 2 * most_variance_share
                                     : are_uneven(largest_share, sample.pareto_k, is_finished));
    }
    if (limit) sample.findings.push_back(*limit);
    if (is_finished || limit || sample.is_uneven) return;
    planned = std::min(
        {1.03 * growth * count, 4 * count, most, count + std::max(0.3 * count, affordable())});
  }
}

}  // namespace tercet
