#include "host/stats/weighted.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <stdexcept>

#include "host/stats/extremes.hpp"
#include "host/stats/sort.hpp"
#include "host/stats/strata.hpp"
#include "kernels/reductions/moments.hpp"
#include "kernels/reductions/weights.hpp"

namespace tercet {
namespace {

constexpr std::array levels{0.05, 0.5, 0.95};

struct WeightedColumn {
  Device& device;
  std::span<const double> draws;
  WeightList weights;
  WeightTotals totals;
  Extremes extremes;
};

// Draws with the same quantiles as a column's, of which every distinct value has weight.
struct StandIns {
  Buffer<double> draws;
  Buffer<double> weights;
};

// It spares a CPU most of the sort. Only the bins of a histogram that hold a quantile, and their
// neighbours, keep their draws. Each of the others stands as one of its values, with all its
// weight.
StandIns thin_by_histogram(const WeightedColumn& column) {
  struct Bin {
    double weight = 0;
    double value = 0;
    bool is_kept = false;
  };
  const std::span<const double> draws = column.draws;
  const WeightList weights = column.weights;
  std::vector<Bin> bins(std::min<std::size_t>(draws.size() / 16 + 1, 2048));
  const double per_bin = static_cast<double>(bins.size() - 1) / column.extremes.range();
  const auto bin_of = [&, low = column.extremes.low,
                       scale = std::isfinite(per_bin) ? per_bin : 0](double draw) -> Bin& {
    return bins[scale > 0 ? static_cast<int>((draw - low) * scale) : 0];
  };
  for (std::size_t i = 0; i < draws.size(); ++i) {
    if (weights[i] == 0) continue;
    Bin& bin = bin_of(draws[i]);
    bin.weight += weights[i];
    bin.value = draws[i];
  }
  double below = 0;
  Bin* previous = &bins.front();
  for (Bin& bin : bins) {
    if (bin.weight == 0) continue;
    const auto is_near = [&](double level) {
      return below - previous->weight <= (level + 1e-9) * column.totals.sum &&
             (level - 1e-9) * column.totals.sum <= below + bin.weight;
    };
    if (std::ranges::any_of(levels, is_near)) previous->is_kept = bin.is_kept = true;
    below += bin.weight;
    previous = &bin;
  }
  std::vector<double> kept_draws;
  std::vector<double> kept_weights;
  const auto keep = [&](double value, double weight) {
    kept_draws.push_back(value);
    kept_weights.push_back(weight);
  };
  for (const Bin& bin : bins) {
    if (bin.weight > 0 && !bin.is_kept) keep(bin.value, bin.weight);
  }
  for (std::size_t i = 0; i < draws.size(); ++i) {
    if (weights[i] != 0 && bin_of(draws[i]).is_kept) keep(draws[i], weights[i]);
  }
  return {{column.device, kept_draws}, {column.device, kept_weights}};
}

StandIns replace_weightless(const WeightedColumn& column) {
  const i64 count = std::ssize(column.draws);
  StandIns all = {Buffer<double>(column.device, count), Buffer<double>(column.device, count)};
  column.device.for_each(count,
                         ReplaceWeightless{column.draws.data(), column.weights, column.extremes.low,
                                           all.draws.data(), all.weights.data()});
  return all;
}

void add_quantiles(const WeightedColumn& column, Marginal& marginal) {
  Device& device = column.device;
  const StandIns kept = device.is_host() ? thin_by_histogram(column) : replace_weightless(column);
  diagnostics::Sorted sorted(device, kept.draws.data(), kept.draws.size());
  Buffer<double> running = gather_rows(device, kept.weights.data(), 1, list_of(sorted.origins));
  device.cumulate(running.data(), running.size(), running.data());
  Buffer<double> quantiles(device, WeightedQuantiles::count);
  device.for_each(
      WeightedQuantiles::count,
      WeightedQuantiles{
          sorted.view(), running.data(), {levels[0], levels[1], levels[2]}, quantiles.data()});
  const std::vector<double> found = quantiles.download();
  marginal.q05 = found[0];
  marginal.q50 = found[1];
  marginal.q95 = found[2];
}

// The error of a self-normalised mean of f is sqrt(sum w^2 (f - mean f)^2), by the delta method.
void add_moments(const WeightedColumn& column, Marginal& marginal) {
  const double range = column.extremes.range();
  const auto sums_about = [&](double mean) {
    const ScaledDeviation deviation = {column.draws.data(), marginal.q50, 1 / range, mean};
    return reduce(column.device, 1, std::ssize(column.draws),
                  WeightedPowerSums{{}, deviation, column.weights, 1 / column.totals.sum});
  };
  const double mean = sums_about(0).front();
  const std::vector<double> sums = sums_about(mean);
  const double variance = sums[1];
  const double variance_error =
      std::max(sums[3] - variance * (2 * sums[2] - variance / marginal.ess_bulk), 0.0);
  marginal.mean = marginal.q50 + mean * range;
  marginal.sd = std::sqrt(variance) * range;
  marginal.mcse = std::sqrt(sums[2]) * range;
  marginal.mcse_sd = variance > 0 ? std::sqrt(variance_error / variance) / 2 * range : 0;
}

}  // namespace

double WeightTotals::kish_ess() const {
  return sum == 0 ? 0 : (sum / largest) * (sum / largest) / relative_squares;
}

std::vector<WeightTotals> weigh(const PointCloud& points, std::span<const RowList> groups) {
  std::vector<WeightTotals> totals;
  totals.reserve(groups.size());
  if (points.weights.empty()) {
    for (const RowList& group : groups) totals.push_back({1.0 * group.count, 1, 1.0 * group.count});
    return totals;
  }
  Device& device = *points.device;
  const i64 count = std::ssize(points.weights);
  Buffer<double> figures(device, 1 + WeightSums::terms * std::ssize(groups));
  device.reduce(1, count, FoldValues<Largest>{{}, points.weights.data(), count}, figures.data());
  for (std::size_t k = 0; k < groups.size(); ++k) {
    device.reduce(1, groups[k].count,
                  WeightSums{{}, points.weight_list(), groups[k], figures.data()},
                  figures.data() + 1 + WeightSums::terms * k);
  }
  const std::vector<double> found = figures.download();
  for (std::size_t k = 1; k < found.size(); k += WeightSums::terms)
    totals.push_back({found[k], found[0], found[k + 1]});
  return totals;
}

WeightTotals weigh(Device& device, std::span<const double> weights) {
  const RowList all = {nullptr, std::ssize(weights)};
  return weigh({{}, weights, &device}, {&all, 1}).front();
}

double normalize(Device& device, std::span<const double> log_weights, double* weights) {
  const i64 count = std::ssize(log_weights);
  Buffer<double> figures(device, 2);
  double* largest = figures.data();
  double* sum = figures.data() + 1;
  device.reduce(1, count, FoldValues<Largest>{{}, log_weights.data(), count}, largest);
  device.for_each(count, RelativeWeights{log_weights.data(), largest, weights});
  device.reduce(1, count, FoldValues<Add>{{}, weights, count}, sum);
  device.for_each(count, DivideWeights{sum, weights});
  const std::vector<double> found = figures.download();
  return found[0] + std::log(found[1]);
}

Marginal summarize_weighted(Device& device, std::span<const double> draws,
                            std::span<const double> weights) {
  const PointCloud points = {{draws}, weights, &device};
  const RowList all = points.all_rows();
  const WeightTotals totals = weigh(points, {&all, 1}).front();
  Marginal marginal;
  marginal.ess_bulk = totals.kish_ess();
  if (!(marginal.ess_bulk > 0)) return marginal;
  const std::optional<Extremes> extremes =
      finite_extremes(device, draws.data(), all.count, points.weight_list().weights);
  if (!extremes) return marginal;

  const WeightedColumn column = {device, draws, points.weight_list(), totals, *extremes};
  add_quantiles(column, marginal);
  add_moments(column, marginal);
  return marginal;
}

std::vector<std::size_t> resample(std::span<const double> weights, std::size_t count,
                                  double offset) {
  if (count == 0) return {};
  const Strata strata(host_device(), {weights.data()}, {nullptr, std::ssize(weights)});
  if (!(strata.total() > 0 && std::isfinite(strata.total()))) {
    throw std::invalid_argument("resampling needs finite weights that are not all zero");
  }
  const Buffer<u32> picks = strata.pick(static_cast<i64>(count), offset);
  return {picks.data(), picks.data() + count};
}

std::vector<std::size_t> spread_indices(std::size_t size, std::span<const double> weights,
                                        std::size_t most) {
  if (!weights.empty()) return resample(weights, most, 0.5);
  std::vector<std::size_t> indices(std::min(size, most));
  for (std::size_t k = 0; k < indices.size(); ++k) indices[k] = k * size / indices.size();
  return indices;
}

}  // namespace tercet
