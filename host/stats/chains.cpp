#include "host/stats/chains.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <stdexcept>
#include <vector>

#include "host/stats/extremes.hpp"
#include "host/stats/mixing.hpp"
#include "host/stats/sort.hpp"
#include "kernels/reductions/moments.hpp"

namespace tercet {
namespace {

using diagnostics::HalfChains;
using diagnostics::Sorted;

// Ranks are taken among the draws that the halves hold, so odd chains' middle draws stand apart.
struct SortedChains {
  Sorted halves;
  Sorted middles;
};

SortedChains sort_chains(Device& device, const double* draws, i64 chains, i64 length) {
  if (length % 2 == 0) return {{device, draws, chains * length}, {device, 0}};
  const i64 half = length / 2;
  Buffer<double> packed(device, chains * length);
  const auto copy = [&](i64 from, i64 count, i64 to, i64 pitch) {
    device.copy(Direction::within,
                {packed.data() + to, draws + from, sizeof(double) * count, std::size_t(chains),
                 sizeof(double) * pitch, sizeof(double) * length});
  };
  copy(0, half, 0, 2 * half);
  copy(half + 1, half, half, 2 * half);
  copy(half, 1, 2 * half * chains, 1);
  return {{device, packed.data(), 2 * half * chains},
          {device, packed.data() + 2 * half * chains, chains}};
}

// Central moments, in units of the deviations.
struct Moments {
  ScaledDeviation deviation;
  double second;
  double fourth;
};

// Quantiles are linear between order statistics (Hyndman and Fan's type 7). The powers are summed
// about the median, which lies within one sd of the mean.
Moments add_estimates(Device& device, std::span<const double> draws, double range,
                      SortedChains& sorted, Marginal& marginal) {
  constexpr std::array<i64, 3> percents = {5, 50, 95};
  const i64 count = std::ssize(draws);
  Buffer<double> figures(device, OrderStatistics::count + PowerSums::terms);
  OrderStatistics order = {sorted.halves.view(), sorted.middles.view(), {}, figures.data()};
  for (std::size_t k = 0; k < percents.size(); ++k) {
    order.ranks[2 * k] = (count - 1) * percents[k] / 100;
    order.ranks[2 * k + 1] = ((count - 1) * percents[k] + 99) / 100;
  }
  constexpr int lower_median = 2;
  device.for_each(OrderStatistics::count, order);
  device.reduce(1, count, PowerSums{{}, draws.data(), figures.data() + lower_median, 1 / range},
                figures.data() + OrderStatistics::count);
  const std::vector<double> found = figures.download();

  const auto percentile = [&](std::size_t k) {
    const double fraction = static_cast<double>((count - 1) * percents[k] % 100) / 100;
    return found[2 * k] + fraction * (found[2 * k + 1] - found[2 * k]);
  };
  marginal.q05 = percentile(0);
  marginal.q50 = percentile(1);
  marginal.q95 = percentile(2);

  const auto raw = [&](int power) { return found[OrderStatistics::count + power - 1] / count; };
  const double mean = raw(1);
  const double second = std::max(raw(2) - mean * mean, 0.0);
  marginal.mean = found[lower_median] + range * mean;
  marginal.sd = range * std::sqrt(second * count / (count - 1.0));
  return {{draws.data(), found[lower_median], 1 / range, mean},
          second,
          raw(4) - mean * (4 * raw(3) - mean * (6 * raw(2) - 3 * mean * mean))};
}

void assign_scores(HalfChains& halves, const SortedDraws& sorted) {
  const Halves& view = halves.view();
  halves.device().for_each(
      count_stretches(sorted.count),
      NormalScores{sorted, view.deviations, static_cast<u32>(view.length), Halves::padding},
      stretch_length);
  halves.center();
}

void assign_folded_scores(HalfChains& halves, const SortedDraws& sorted) {
  Sorted folded(halves.device(), sorted.count);
  halves.device().for_each(count_stretches(sorted.count), FoldAboutMedian{sorted, folded.view()},
                           stretch_length);
  assign_scores(halves, folded.view());
}

// For chains that never move, whose usual estimates would look perfect.
void mark_as_stuck(Marginal& marginal) {
  marginal.ess_bulk = marginal.ess_tail = 0;
  marginal.mcse = marginal.mcse_sd = marginal.tau = infinity();
  marginal.rhat = marginal.sd > 0 ? infinity() : not_applicable;
}

}  // namespace

Marginal summarize_chains(Device& device, std::span<const double> draws, int chains,
                          int chains_per_group) {
  const i64 count = std::ssize(draws);
  const i64 length = diagnostics::chain_length(count, chains);
  if (chains_per_group < 1 || chains % chains_per_group != 0) {
    throw std::invalid_argument("the chains do not divide into groups of one size");
  }
  Marginal marginal;
  const std::optional<Extremes> extremes = finite_extremes(device, draws.data(), count);
  if (!extremes) return marginal;
  SortedChains sorted = sort_chains(device, draws.data(), chains, length);
  const Moments moments = add_estimates(device, draws, extremes->range(), sorted, marginal);
  if (length < diagnostics::shortest_chain) return marginal;

  HalfChains halves(device, chains, length);
  const auto of = [&](const auto& kernel) {
    return diagnostics::Series{[&halves, kernel] { halves.assign(kernel); }};
  };
  enum { plain, squared, low_tail, high_tail, ranked, folded };
  const std::array<diagnostics::Series, 6> series = {
      of(moments.deviation),
      of(SquaredDeviation{moments.deviation}),
      of(AtOrBelow{draws.data(), marginal.q05}),
      of(AtOrBelow{draws.data(), marginal.q95}),
      {[&] { assign_scores(halves, sorted.halves.view()); }},
      {[&] { assign_folded_scores(halves, sorted.halves.view()); }, false}};
  const std::vector<diagnostics::Mixing> mixing = measure_mixing(halves, series, chains_per_group);
  if (!mixing[plain].moves) {
    mark_as_stuck(marginal);
    return marginal;
  }
  marginal.mcse = marginal.sd / std::sqrt(mixing[plain].ess);
  // The error of the variance, then the delta method for its root.
  const double spread = std::max(0.0, moments.fourth - moments.second * moments.second);
  marginal.mcse_sd =
      extremes->range() * std::sqrt(spread / mixing[squared].ess / moments.second) / 2;
  marginal.ess_tail = std::min(mixing[low_tail].ess, mixing[high_tail].ess);
  marginal.ess_bulk = mixing[ranked].ess;
  // Two values, equally often, fold to a constant, whose NaN fmax passes over.
  marginal.rhat = std::fmax(mixing[ranked].rhat, mixing[folded].rhat);
  marginal.tau = count / std::min(mixing[plain].ess, marginal.ess_bulk);
  return marginal;
}

}  // namespace tercet
