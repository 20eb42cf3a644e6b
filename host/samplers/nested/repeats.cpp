#include "host/samplers/nested/repeats.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "host/samplers/storage.hpp"
#include "host/stats/log_sum.hpp"
#include "host/stats/mode_map.hpp"

namespace tercet {
namespace {

// The scatter of fewer runs than this is too uncertain to quote.
constexpr std::size_t fewest_runs = 12;
constexpr std::size_t most_runs = 1000;

// The runs as one sample, in which each counts in proportion to its Z.
struct PooledRuns {
  std::vector<WeightedPoints> runs;
  std::vector<double> log_zs;
  std::vector<double> esses;
  std::vector<double> shares;
  double ess = 0;
  WeightedPoints sample;
  // Of each point of the sample, on the host.
  std::vector<double> weights;
  std::vector<int> run_of;

  // The error of ln Z is the runs' scatter, or what their own errors imply if that is more.
  void add(WeightedPoints run) {
    log_zs.push_back(run.log_z);
    esses.push_back(weigh(run.weights.device(), span_of(run.weights)).kish_ess());
    runs.push_back(std::move(run));
    const auto count = static_cast<double>(runs.size());
    const Normalized total = normalize(log_zs);
    shares = total.weights;
    double scatter = 0;
    double quoted = 0;
    double squares = 0;
    for (std::size_t r = 0; r < runs.size(); ++r) {
      scatter += std::pow(shares[r] - 1 / count, 2) * count / std::max(count - 1, 1.0);
      quoted += std::pow(runs[r].log_z_err / count, 2);
      squares += shares[r] * shares[r] / esses[r];
    }
    ess = 1 / squares;
    sample.log_z = total.log_sum - std::log(count);
    sample.log_z_err = std::sqrt(std::max(scatter, quoted));
  }

  // Fills the sample with the points that have weight.
  void gather(Device& device, int dim) {
    std::vector<double> points;
    std::vector<double> log_like;
    for (int r = 0; r < std::ssize(runs); ++r) {
      const std::vector<double> own_points = runs[r].points.download();
      const std::vector<double> own_weights = runs[r].weights.download();
      const std::vector<double> own_log_like = runs[r].log_like.download();
      for (std::size_t k = 0; k < own_weights.size(); ++k) {
        if (!(shares[r] * own_weights[k] > negligible_weight)) continue;
        weights.push_back(shares[r] * own_weights[k]);
        points.insert(points.end(), &own_points[k * dim], &own_points[k * dim] + dim);
        log_like.push_back(own_log_like[k]);
        run_of.push_back(r);
      }
    }
    sample.points = {device, points};
    sample.weights = {device, weights};
    sample.log_like = {device, log_like};
  }
};

// Raises each error to what the scatter between the runs implies, if that is more.
void widen_errors(const Target& target, const PooledRuns& pooled, Result& result) {
  // The weighted sum of term(k) is an estimate's deviation, and each run adds an independent part.
  const auto widen = [&](double& error, const auto& term) {
    std::vector<double> parts(pooled.run_of.back() + 1);
    for (std::size_t k = 0; k < pooled.run_of.size(); ++k)
      parts[pooled.run_of[k]] += pooled.weights[k] * term(k);
    const double squares = std::inner_product(parts.begin(), parts.end(), parts.begin(), 0.0);
    error = std::max(error, std::sqrt(squares * parts.size() / std::max(parts.size() - 1.0, 1.0)));
  };
  result.draws = std::move(result.draws).moved_to(host_device());
  const PointCloud cloud = result.draws.cloud();
  for (int i = 0; i < result.draws.dim(); ++i) {
    Marginal& m = result.marginals[i];
    const auto offset = [&](std::size_t k) { return cloud.parameters[i][k] - m.mean; };
    widen(m.mcse, offset);
    widen(m.mcse_sd, [&](std::size_t k) { return (std::pow(offset(k), 2) / m.sd - m.sd) / 2; });
  }
  const std::vector<int> labels = mode_map_of(target, result).label(cloud).values.download();
  for (Mode& mode : result.modes) {
    const auto inside = [&](std::size_t k) { return labels[k] == mode.label ? 1.0 : 0.0; };
    widen(mode.weight_err, [&](std::size_t k) { return inside(k) - mode.weight; });
    for (int i = 0; i < result.draws.dim(); ++i) {
      widen(mode.center_err[i], [&](std::size_t k) {
        return inside(k) * (cloud.parameters[i][k] - mode.center[i]) / mode.weight;
      });
    }
  }
}

}  // namespace

Result repeat_nested(RunContext& context, NestedChoices choices, WeightedPoints first,
                     double insertion_z) {
  const Settings& settings = context.settings;
  PooledRuns pooled;
  pooled.add(std::move(first));
  const std::vector<WeightedPoints>& runs = pooled.runs;
  std::optional<Finding> stopped;
  while (runs.size() < fewest_runs || pooled.ess < settings.ess_target() ||
         pooled.sample.log_z_err > settings.log_z_err.value_or(infinity())) {
    const bool full = runs.size() == most_runs ||
                      std::ssize(runs) * runs[0].points.size() > max_stored_values / 2 ||
                      (std::ssize(runs) + 1) * runs[0].weights.size() > draws_that_fit(context, 2);
    if ((stopped = full ? storage_limit() : context.limit_reached())) break;
    ++choices.run;
    NestedRun run = sample_nested(context, choices);
    if (!run.dead.findings.empty()) continue;  // Cut short by a limit, which ends the loop.
    insertion_z += run.insertion_z;
    pooled.add(std::move(run.dead));
  }
  pooled.gather(context.device(), context.dim());
  context.mark_sampled();

  Result result = summarize_weighted_points(context, pooled.sample);
  widen_errors(context.target, pooled, result);
  result.method = fmt::format("{} independent runs of {} live points, {}", runs.size(),
                              choices.live_points, choices.replacement(context.dim()).name);
  result.notes.emplace_back(
      "No mixture fitted the posterior, so errors come from the scatter of independent runs.");
  judge_insertion_order(insertion_z / std::sqrt(runs.size()), result.findings);
  if (stopped) result.findings.push_back(*stopped);
  return result;
}

}  // namespace tercet
