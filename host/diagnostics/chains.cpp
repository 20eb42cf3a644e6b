#include "host/diagnostics/chains.hpp"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <stdexcept>
#include <vector>

#include "host/base/large_vector.hpp"
#include "host/diagnostics/half_chains.hpp"
#include "host/diagnostics/mixing.hpp"
#include "host/diagnostics/normal_scores.hpp"
#include "host/diagnostics/sort.hpp"

namespace tercet {
namespace {

using diagnostics::HalfChains;
using diagnostics::Sorted;

constexpr double infinity = std::numeric_limits<double>::infinity();

// Linear between order statistics (Hyndman and Fan's type 7).
double percentile(std::span<const double> ascending, std::size_t percent) {
  const std::size_t position = (ascending.size() - 1) * percent;
  const std::size_t below = position / 100;
  if (position % 100 == 0) return ascending[below];
  const double fraction = static_cast<double>(position % 100) / 100;
  return ascending[below] + fraction * (ascending[below + 1] - ascending[below]);
}

// Moments are of (draw - origin) / range, so that no offset or unit costs precision or overflows.
struct Moments {
  Moments(std::span<const double> draws, double median, double spread)
      : origin(median), range(std::max(spread, std::numeric_limits<double>::min())) {
    const auto count = static_cast<double>(draws.size());
    double sum = 0;
    for (const double draw : draws) sum += (draw - origin) * per_range;
    mean = sum / count;
    double squares = 0;
    double fourth_powers = 0;
    for (const double draw : draws) {
      const double square = squared_deviation(draw);
      squares += square;
      fourth_powers += square * square;
    }
    second = squares / count;
    fourth = fourth_powers / count;
  }

  double deviation(double draw) const { return (draw - origin) * per_range - mean; }
  double squared_deviation(double draw) const { return deviation(draw) * deviation(draw); }

  double origin;
  double range;
  double per_range = 1 / range;
  double mean = 0;
  double second = 0;
  double fourth = 0;
};

// Ranks are taken among the draws that the halves hold.
void drop_middle_draws(Sorted& sorted, std::uint32_t length) {
  std::size_t kept = 0;
  for (std::size_t i = 0; i < sorted.values.size(); ++i) {
    sorted.values[kept] = sorted.values[i];
    sorted.origins[kept] = sorted.origins[i];
    if (sorted.origins[i] % length != length / 2) ++kept;
  }
  sorted.values.resize(kept);
  sorted.origins.resize(kept);
}

// Distances from the median, of an even number of values. Merging inward from both ends sorts them.
Sorted fold(const Sorted& sorted) {
  const std::size_t count = sorted.values.size();
  const double median = sorted.values[count / 2 - 1] / 2 + sorted.values[count / 2] / 2;
  Sorted folded{large_vector<double>(count), large_vector<std::uint32_t>(count)};
  std::size_t low = 0;
  for (std::size_t left = count; left-- > 0;) {
    const double below = median - sorted.values[low];
    const double above = sorted.values[low + left] - median;
    // Arithmetic in place of a branch that no predictor could learn.
    const auto take_low = static_cast<std::size_t>(below > above);
    folded.values[left] = std::max(below, above);
    folded.origins[left] = sorted.origins[low + (1 - take_low) * left];
    low += take_low;
  }
  return folded;
}

void add_rank_diagnostics(const Sorted& sorted, std::size_t draws, int chains_per_group,
                          HalfChains& halves, Marginal& marginal) {
  auto scores = large_vector<double>(draws);
  const auto rhat_of = [&](const Sorted& ranked) {
    diagnostics::write_normal_scores(ranked, scores);
    halves.assign([&](std::size_t i) { return scores[i]; });
    return diagnostics::split_rhat(halves, chains_per_group);
  };
  const double bulk_rhat = rhat_of(sorted);
  marginal.ess_bulk = diagnostics::effective_size(halves);
  // Two values, equally often, fold to a constant, whose NaN fmax passes over.
  marginal.rhat = std::fmax(bulk_rhat, rhat_of(fold(sorted)));
}

// For chains that never move, whose usual estimates would look perfect.
void mark_as_stuck(Marginal& marginal) {
  marginal.ess_bulk = marginal.ess_tail = 0;
  marginal.mcse = marginal.mcse_sd = marginal.tau = infinity;
  marginal.rhat = marginal.sd > 0 ? infinity : not_applicable;
}

}  // namespace

Marginal summarize_chains(std::span<const double> draws, int chains, int chains_per_group) {
  const std::size_t length = diagnostics::chain_length(draws.size(), chains);
  if (chains_per_group < 1 || chains % chains_per_group != 0) {
    throw std::invalid_argument("the chains do not divide into groups of one size");
  }
  Marginal marginal;
  if (draws.empty() || !diagnostics::all_finite(draws)) return marginal;

  Sorted sorted = diagnostics::sort_values(draws);
  marginal.q05 = percentile(sorted.values, 5);
  marginal.q50 = percentile(sorted.values, 50);
  marginal.q95 = percentile(sorted.values, 95);

  const auto count = static_cast<double>(draws.size());
  const Moments moments(draws, marginal.q50, sorted.values.back() - sorted.values.front());
  marginal.mean = moments.origin + moments.range * moments.mean;
  marginal.sd = moments.range * std::sqrt(moments.second * count / (count - 1));
  if (length < diagnostics::shortest_chain) return marginal;

  HalfChains halves(chains, length);
  halves.assign([&](std::size_t i) { return moments.deviation(draws[i]); });
  if (halves.sum_of_squares() == 0) {
    mark_as_stuck(marginal);
    return marginal;
  }
  const double ess_mean = diagnostics::effective_size(halves);
  marginal.mcse = marginal.sd / std::sqrt(ess_mean);

  // The error of the variance, then the delta method for its root.
  halves.assign([&](std::size_t i) { return moments.squared_deviation(draws[i]); });
  const double spread = std::max(0.0, moments.fourth - moments.second * moments.second);
  marginal.mcse_sd =
      moments.range * std::sqrt(spread / diagnostics::effective_size(halves) / moments.second) / 2;

  const auto ess_below = [&](double quantile) {
    halves.assign([&](std::size_t i) { return draws[i] <= quantile ? 1.0 : 0.0; });
    return diagnostics::effective_size(halves);
  };
  marginal.ess_tail = std::min(ess_below(marginal.q05), ess_below(marginal.q95));

  if (length % 2 == 1) drop_middle_draws(sorted, length);
  add_rank_diagnostics(sorted, draws.size(), chains_per_group, halves, marginal);
  marginal.tau = count / std::min(ess_mean, marginal.ess_bulk);
  return marginal;
}

}  // namespace tercet
