#include "host/samplers/nested/repeats.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "host/diagnostics/weighted.hpp"
#include "host/samplers/log_sum.hpp"
#include "host/samplers/mode_map.hpp"

namespace tercet {
namespace {

// A scatter from fewer is too uncertain to quote.
constexpr std::size_t fewest_runs = 12;
constexpr std::size_t most_runs = 1000;

struct Merged {
  WeightedPoints sample;
  std::vector<int> run_of;  // Of each point that has weight.
};

Merged merge(const std::vector<WeightedPoints>& runs, int dim) {
  const auto count = static_cast<double>(runs.size());
  std::vector<double> log_z(runs.size());
  std::ranges::transform(runs, log_z.begin(), &WeightedPoints::log_z);
  const auto [shares, log_sum] = normalize(log_z);
  Merged merged;
  merged.sample.log_z = log_sum - std::log(count);
  double scatter = 0;
  double quoted = 0;
  for (std::size_t r = 0; r < runs.size(); ++r) {
    scatter += std::pow(shares[r] - 1 / count, 2) * count / std::max(count - 1, 1.0);
    quoted += std::pow(runs[r].log_z_err / count, 2);
    for (std::size_t k = 0; k < runs[r].weights.size(); ++k) {
      const double weight = shares[r] * runs[r].weights[k];
      if (!(weight > negligible_weight)) continue;
      merged.sample.weights.push_back(weight);
      merged.sample.points.insert(merged.sample.points.end(), &runs[r].points[k * dim],
                                  &runs[r].points[k * dim] + dim);
      merged.run_of.push_back(static_cast<int>(r));
    }
  }
  merged.sample.log_z_err = std::sqrt(std::max(scatter, quoted));
  return merged;
}

// The standard error of a weighted sum of term(k), whose true value is zero, from each run's part.
template <class Term>
double error_between_runs(const Merged& merged, const Term& term) {
  std::vector<double> parts(merged.run_of.back() + 1);
  for (std::size_t k = 0; k < merged.run_of.size(); ++k)
    parts[merged.run_of[k]] += merged.sample.weights[k] * term(k);
  double squares = 0;
  for (const double part : parts) squares += part * part;
  return std::sqrt(squares * parts.size() / std::max<double>(parts.size() - 1, 1));
}

void widen(double& error, double other) { error = std::max(error, other); }

void widen_errors(const Target& target, const Merged& merged, Result& result) {
  const PointCloud cloud = result.draws.cloud();
  for (int i = 0; i < result.draws.dim(); ++i) {
    Marginal& m = result.marginals[i];
    const auto offset = [&](std::size_t k) { return cloud.parameters[i][k] - m.mean; };
    widen(m.mcse, error_between_runs(merged, offset));
    widen(m.mcse_sd, error_between_runs(merged, [&](std::size_t k) {
            return (std::pow(offset(k), 2) / m.sd - m.sd) / 2;
          }));
  }
  const std::vector<int> labels = ModeMap(target, cloud).label(cloud);
  for (Mode& mode : result.modes) {
    const auto inside = [&](std::size_t k) { return labels[k] == mode.label ? 1.0 : 0.0; };
    widen(mode.weight_err,
          error_between_runs(merged, [&](std::size_t k) { return inside(k) - mode.weight; }));
    for (int i = 0; i < result.draws.dim(); ++i) {
      widen(mode.center_err[i], error_between_runs(merged, [&](std::size_t k) {
              return inside(k) * (cloud.parameters[i][k] - mode.center[i]) / mode.weight;
            }));
    }
  }
}

}  // namespace

std::optional<Finding> judge_insertion_order(double z) {
  if (!(std::abs(z) > most_insertion_z)) return std::nullopt;
  return Finding{fmt::format("New points do not rank uniformly among the live ones (z = {:.1f}), "
                             "so the walks are too short.",
                             z),
                 "Raise --walk-steps."};
}

Result repeat_descents(RunContext& context, const DescentPlan& plan, Descent first) {
  const Settings& settings = context.settings;
  double insertion_z = first.insertion_z;
  std::vector<WeightedPoints> runs;
  runs.push_back(std::move(first.dead));
  Merged merged = merge(runs, context.dim());
  std::optional<Finding> stopped;
  for (DescentPlan next = plan;
       runs.size() < fewest_runs || kish_ess(merged.sample.weights) < settings.ess_target() ||
       merged.sample.log_z_err > settings.log_z_err.value_or(infinity());) {
    const bool full = runs.size() == most_runs ||
                      std::ssize(runs) * std::ssize(runs[0].points) > max_stored_values / 2;
    if ((stopped = full ? storage_limit() : context.limit_reached())) break;
    ++next.run;
    Descent descent = descend(context, next);
    if (!descent.dead.findings.empty()) continue;  // Cut short by a limit, which ends the loop.
    insertion_z += descent.insertion_z;
    runs.push_back(std::move(descent.dead));
    merged = merge(runs, context.dim());
  }
  context.mark_sampled();

  Result result = summarize_weighted_points(context, merged.sample);
  widen_errors(context.target, merged, result);
  result.method = fmt::format("{} independent runs of {} live points, {}", runs.size(),
                              plan.live_points, first.replacement);
  result.notes.emplace_back(
      "No mixture fitted the posterior, so errors come from the scatter of independent runs.");
  if (const auto finding = judge_insertion_order(insertion_z / std::sqrt(runs.size())))
    result.findings.push_back(*finding);
  if (stopped) result.findings.push_back(*stopped);
  return result;
}

}  // namespace tercet
