#include "host/diagnostics/weighted.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numeric>
#include <stdexcept>
#include <utility>

#include "host/diagnostics/sort.hpp"

namespace tercet {
namespace {

constexpr std::array levels{0.05, 0.5, 0.95};

double sum_of(std::span<const double> values) {
  return std::accumulate(values.begin(), values.end(), 0.0);
}

// The library's minmax has a branch that random values defeat.
std::pair<double, double> extremes(std::span<const double> values) {
  std::pair range(values.front(), values.front());
  for (const double value : values)
    range = {std::min(range.first, value), std::max(range.second, value)};
  return range;
}

// Each distinct value stands at the middle of its weight, with straight lines between them. That is
// accurate to second order for quadrature nodes. `shares` sum to one.
void add_quantiles(const diagnostics::Sorted& sorted, std::span<const double> shares,
                   Marginal& marginal) {
  const std::vector<double>& values = sorted.values;
  std::array quantiles{values.back(), values.back(), values.back()};
  std::size_t found = 0;
  double below = 0;
  double last_value = values.front();
  double last_level = 0;
  for (std::size_t i = 0; i < values.size() && found < levels.size();) {
    const double value = values[i];
    double share = 0;
    for (; i < values.size() && values[i] == value; ++i) share += shares[sorted.origins[i]];
    const double level = below + share / 2;
    for (; found < levels.size() && levels[found] <= level; ++found) {
      const double fraction = (levels[found] - last_level) / (level - last_level);
      quantiles[found] = last_value + fraction * (value - last_value);
    }
    below += share;
    last_value = value;
    last_level = level;
  }
  marginal.q05 = quantiles[0];
  marginal.q50 = quantiles[1];
  marginal.q95 = quantiles[2];
}

// Only the bins of a histogram that hold a quantile, and their neighbours, need to be sorted. Each
// of the others stands as one of its values, with all its weight.
void find_quantiles(std::span<const double> draws, std::span<const double> shares, double low,
                    double range, Marginal& marginal) {
  struct Bin {
    double share = 0;
    double value = 0;
    bool is_sorted = false;
  };
  std::vector<Bin> bins(std::min<std::size_t>(draws.size() / 16 + 1, 2048));
  const double per_bin = static_cast<double>(bins.size() - 1) / range;
  const auto bin_of = [&, scale = std::isfinite(per_bin) ? per_bin : 0](double draw) -> Bin& {
    return bins[scale > 0 ? static_cast<int>((draw - low) * scale) : 0];
  };
  for (std::size_t i = 0; i < draws.size(); ++i) {
    Bin& bin = bin_of(draws[i]);
    bin.share += shares[i];
    bin.value = draws[i];
  }
  double below = 0;
  Bin* previous = &bins.front();
  for (Bin& bin : bins) {
    if (bin.share == 0) continue;
    const auto is_near = [&](double level) {
      return below - previous->share - 1e-9 <= level && level <= below + bin.share + 1e-9;
    };
    if (std::ranges::any_of(levels, is_near)) previous->is_sorted = bin.is_sorted = true;
    below += bin.share;
    previous = &bin;
  }
  std::vector<double> values;
  std::vector<double> weights;
  const auto keep = [&](double value, double weight) {
    values.push_back(value);
    weights.push_back(weight);
  };
  for (const Bin& bin : bins) {
    if (bin.share > 0 && !bin.is_sorted) keep(bin.value, bin.share);
  }
  for (std::size_t i = 0; i < draws.size(); ++i) {
    if (bin_of(draws[i]).is_sorted) keep(draws[i], shares[i]);
  }
  add_quantiles(diagnostics::sort_values(values), weights, marginal);
}

// Works in (draw - median) / range, so that no offset or unit costs precision or overflows. The
// error of a self-normalised mean of f is sqrt(sum w^2 (f - mean f)^2), by the delta method.
void add_moments(std::span<const double> draws, std::span<const double> shares, double range,
                 Marginal& marginal) {
  const double per_range = 1 / std::max(range, std::numeric_limits<double>::min());
  const auto scaled = [&](std::size_t i) { return (draws[i] - marginal.q50) * per_range; };
  double mean = 0;
  for (std::size_t i = 0; i < draws.size(); ++i) mean += shares[i] * scaled(i);
  double variance = 0;
  double mean_error = 0;
  for (std::size_t i = 0; i < draws.size(); ++i) {
    const double term = shares[i] * (scaled(i) - mean);
    variance += term * (scaled(i) - mean);
    mean_error += term * term;
  }
  double variance_error = 0;
  for (std::size_t i = 0; i < draws.size(); ++i) {
    const double term = shares[i] * ((scaled(i) - mean) * (scaled(i) - mean) - variance);
    variance_error += term * term;
  }
  marginal.mean = marginal.q50 + mean / per_range;
  marginal.sd = std::sqrt(variance) / per_range;
  marginal.mcse = std::sqrt(mean_error) / per_range;
  marginal.mcse_sd = variance > 0 ? std::sqrt(variance_error / variance) / 2 / per_range : 0;
}

}  // namespace

double kish_ess(std::span<const double> weights) {
  const double total = sum_of(weights);
  if (total == 0) return 0;
  double squares = 0;
  for (const double weight : weights) squares += (weight / total) * (weight / total);
  return 1 / squares;
}

Marginal summarize_weighted(std::span<const double> draws, std::span<const double> weights) {
  if (draws.size() != weights.size()) throw std::invalid_argument("each draw needs one weight");
  Marginal marginal;
  marginal.ess_bulk = kish_ess(weights);
  if (!(marginal.ess_bulk > 0)) return marginal;

  // A draw of no weight may hold anything, even NaN.
  const double total = sum_of(weights);
  std::vector<double> kept;
  std::vector<double> shares;
  kept.reserve(draws.size());
  shares.reserve(draws.size());
  for (std::size_t i = 0; i < draws.size(); ++i) {
    if (weights[i] == 0) continue;
    kept.push_back(draws[i]);
    shares.push_back(weights[i] / total);
  }
  if (!diagnostics::all_finite(kept)) return marginal;

  const auto [low, high] = extremes(kept);
  find_quantiles(kept, shares, low, high - low, marginal);
  add_moments(kept, shares, high - low, marginal);
  return marginal;
}

std::vector<std::size_t> resample(std::span<const double> weights, std::size_t count,
                                  double offset) {
  if (count == 0) return {};
  const double total = sum_of(weights);
  if (!(total > 0 && std::isfinite(total))) {
    throw std::invalid_argument("resampling needs finite weights that are not all zero");
  }
  std::size_t last = weights.size() - 1;  // Rounding must not carry a pick to a weight of zero.
  while (weights[last] == 0) --last;

  std::vector<std::size_t> picks(count);
  std::size_t index = 0;
  double reached = weights[0];
  for (std::size_t k = 0; k < count; ++k) {
    const double target = (static_cast<double>(k) + offset) / static_cast<double>(count) * total;
    while (reached <= target && index < last) reached += weights[++index];
    picks[k] = index;
  }
  return picks;
}

std::vector<std::size_t> spread_indices(std::size_t size, std::span<const double> weights,
                                        std::size_t most) {
  if (!weights.empty()) return resample(weights, most, 0.5);
  std::vector<std::size_t> indices(std::min(size, most));
  for (std::size_t k = 0; k < indices.size(); ++k) indices[k] = k * size / indices.size();
  return indices;
}

}  // namespace tercet
