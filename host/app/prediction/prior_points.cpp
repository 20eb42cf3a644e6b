#include "host/app/prediction/prior_points.hpp"

#include <algorithm>
#include <cmath>

#include "host/stats/weighted.hpp"

namespace tercet {
namespace {

// Resampling from this many times the effective size adds a tenth to a variance.
constexpr double surplus = 10;
constexpr i64 most_candidate_values = i64{1} << 25;
constexpr i64 fewest_candidates = 1000;  // A few would not show that their weights differ.
constexpr i64 candidates_per_task = 64;

struct CandidateWeights {
  std::vector<double> weights;
  double ess = 0;
  bool are_all_or_none = true;
};

CandidateWeights weights_from(std::span<const double> logs) {
  CandidateWeights found;
  const double top = std::ranges::max(logs);
  double sum = 0;
  double squares = 0;
  for (const double each : logs) {
    const double weight = found.weights.emplace_back(std::exp(each - top));
    sum += weight;
    squares += weight * weight;
    found.are_all_or_none = found.are_all_or_none && (weight == 0 || weight == 1);
  }
  if (std::isfinite(top)) found.ess = sum * sum / squares;
  return found;
}

}  // namespace

// A candidate is a function of its number, so only its weight is kept until it is chosen.
void draw_prior_points(const PriorSampler& sampler, Prediction& prediction, ThreadPool& pool,
                       Interrupt interrupt) {
  const i64 count = prediction.count();
  const i64 dim = std::ssize(prediction.names);
  const auto for_range = [&](i64 begin, i64 end, const auto& visit) {
    const i64 tasks = (end - begin + candidates_per_task - 1) / candidates_per_task;
    pool.for_each(static_cast<int>(tasks), [&](int task) {
      interrupt.check();
      std::vector<double> point(dim);
      const i64 first = begin + task * candidates_per_task;
      for (i64 k = first; k < std::min(first + candidates_per_task, end); ++k) visit(k, point);
    });
  };
  const auto candidate = [&](i64 number, double* point) {
    Random random(prediction.plan.seed, Purpose::simulation, number, 2);
    return sampler(random, point);
  };

  const i64 least = std::max(count, fewest_candidates);
  const i64 most = std::max<i64>(4 * surplus * least, most_candidate_values / (dim + 4));
  std::vector<double> logs;
  CandidateWeights found;
  while (found.ess < (found.are_all_or_none ? 1 : surplus) * least && std::ssize(logs) < most) {
    const i64 begin = std::ssize(logs);
    logs.resize(std::clamp(2 * begin, least, most));
    for_range(begin, std::ssize(logs), [&](i64 k, std::vector<double>& point) {
      logs[k] = std::fmax(candidate(k, point.data()), -infinity());
    });
    found = weights_from(logs);
  }
  if (found.ess < count) {
    refuse(
        "the prior's own terms, from m.add_log_prior, m.exclude_if or m.ordered, leave {:.3g} "
        "effective draws of {}, and {} are wanted. Declare priors nearer to the whole one, which "
        "must be proper, or lower --draws.",
        found.ess, logs.size(), count);
  }
  if (!found.are_all_or_none) {
    prediction.notes.push_back(fmt::format(
        "The prior has terms of its own, so its draws were resampled from {:.0f} effective ones.",
        found.ess));
  } else if (found.ess < std::ssize(logs)) {
    prediction.notes.push_back(fmt::format("The model excludes {:.3g}% of the declared priors.",
                                           100 - 100 * found.ess / std::ssize(logs)));
  }
  const std::vector<std::size_t> chosen = resample(found.weights, count, 0.5);
  prediction.points.resize(count * dim);
  for_range(0, count, [&](i64 k, std::vector<double>& /*point*/) {
    candidate(static_cast<i64>(chosen[k]), &prediction.points[k * dim]);
  });
}

}  // namespace tercet
