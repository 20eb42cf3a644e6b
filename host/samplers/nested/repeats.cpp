#include "host/samplers/nested/repeats.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "host/samplers/storage.hpp"
#include "host/stats/log_sum.hpp"
#include "host/stats/mode_map.hpp"
#include "host/stats/weighted.hpp"

namespace tercet {
namespace {

// A scatter from fewer is too uncertain to quote.
constexpr std::size_t fewest_runs = 12;
constexpr std::size_t most_runs = 1000;

struct Merged {
  WeightedPoints sample;
  // Of each point that has weight, on the host.
  std::vector<double> weights;
  std::vector<int> run_of;
};

// What the runs come to together, without a pass over their points.
class Tally {
 public:
  void add(const WeightedPoints& run) {
    log_z_.push_back(run.log_z);
    ess_.push_back(weigh(run.weights.device(), span_of(run.weights)).kish_ess());
    quoted_variance_ += std::pow(run.log_z_err, 2);
    total_ = normalize(log_z_);
  }

  double share(std::size_t run) const { return total_.weights[run]; }
  double log_z() const { return total_.log_sum - std::log(log_z_.size()); }

  double log_z_err() const {
    const auto count = static_cast<double>(log_z_.size());
    double scatter = 0;
    for (const double share : total_.weights)
      scatter += std::pow(share - 1 / count, 2) * count / std::max(count - 1, 1.0);
    return std::sqrt(std::max(scatter, quoted_variance_ / (count * count)));
  }

  double ess() const {
    double squares = 0;
    for (std::size_t run = 0; run < ess_.size(); ++run)
      squares += share(run) * share(run) / ess_[run];
    return 1 / squares;
  }

 private:
  std::vector<double> log_z_;
  std::vector<double> ess_;
  double quoted_variance_ = 0;
  Normalized total_;
};

Merged merge(const std::vector<WeightedPoints>& runs, const Tally& tally, int dim) {
  Merged merged;
  merged.sample.log_z = tally.log_z();
  merged.sample.log_z_err = tally.log_z_err();
  std::vector<double> points;
  std::vector<double> log_like;
  for (std::size_t r = 0; r < runs.size(); ++r) {
    const std::vector<double> own_points = runs[r].points.download();
    const std::vector<double> own_weights = runs[r].weights.download();
    const std::vector<double> own_log_like = runs[r].log_like.download();
    for (std::size_t k = 0; k < own_weights.size(); ++k) {
      const double weight = tally.share(r) * own_weights[k];
      if (!(weight > negligible_weight)) continue;
      merged.weights.push_back(weight);
      points.insert(points.end(), &own_points[k * dim], &own_points[k * dim] + dim);
      log_like.push_back(own_log_like[k]);
      merged.run_of.push_back(static_cast<int>(r));
    }
  }
  Device& device = runs.front().points.device();
  merged.sample.points = {device, points};
  merged.sample.weights = {device, merged.weights};
  merged.sample.log_like = {device, log_like};
  return merged;
}

// The standard error of a weighted sum of term(k), whose true value is zero, from each run's part.
template <class Term>
double error_between_runs(const Merged& merged, const Term& term) {
  std::vector<double> parts(merged.run_of.back() + 1);
  for (std::size_t k = 0; k < merged.run_of.size(); ++k)
    parts[merged.run_of[k]] += merged.weights[k] * term(k);
  double squares = 0;
  for (const double part : parts) squares += part * part;
  return std::sqrt(squares * parts.size() / std::max<double>(parts.size() - 1, 1));
}

void widen(double& error, double other) { error = std::max(error, other); }

void widen_errors(const Target& target, const Merged& merged, Result& result) {
  result.draws = std::move(result.draws).moved_to(host_device());
  const PointCloud cloud = result.draws.cloud();
  for (int i = 0; i < result.draws.dim(); ++i) {
    Marginal& m = result.marginals[i];
    const auto offset = [&](std::size_t k) { return cloud.parameters[i][k] - m.mean; };
    widen(m.mcse, error_between_runs(merged, offset));
    widen(m.mcse_sd, error_between_runs(merged, [&](std::size_t k) {
            return (std::pow(offset(k), 2) / m.sd - m.sd) / 2;
          }));
  }
  const std::vector<int> labels = mode_map_of(target, result).label(cloud).values.download();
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

Result repeat_descents(RunContext& context, const DescentPlan& plan, Descent first) {
  const Settings& settings = context.settings;
  double insertion_z = first.insertion_z;
  std::vector<WeightedPoints> runs;
  Tally tally;
  tally.add(runs.emplace_back(std::move(first.dead)));
  std::optional<Finding> stopped;
  for (DescentPlan next = plan; runs.size() < fewest_runs || tally.ess() < settings.ess_target() ||
                                tally.log_z_err() > settings.log_z_err.value_or(infinity());) {
    const bool full = runs.size() == most_runs ||
                      std::ssize(runs) * runs[0].points.size() > max_stored_values / 2 ||
                      (std::ssize(runs) + 1) * runs[0].weights.size() > draws_that_fit(context, 2);
    if ((stopped = full ? storage_limit() : context.limit_reached())) break;
    ++next.run;
    Descent descent = descend(context, next);
    if (!descent.dead.findings.empty()) continue;  // Cut short by a limit, which ends the loop.
    insertion_z += descent.insertion_z;
    tally.add(runs.emplace_back(std::move(descent.dead)));
  }
  const Merged merged = merge(runs, tally, context.dim());
  context.mark_sampled();

  Result result = summarize_weighted_points(context, merged.sample);
  widen_errors(context.target, merged, result);
  result.method = fmt::format("{} independent runs of {} live points, {}", runs.size(),
                              plan.live_points, first.replacement);
  result.notes.emplace_back(
      "No mixture fitted the posterior, so errors come from the scatter of independent runs.");
  judge_insertion_order(insertion_z / std::sqrt(runs.size()), result.findings);
  if (stopped) result.findings.push_back(*stopped);
  return result;
}

}  // namespace tercet
