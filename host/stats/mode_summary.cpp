#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "host/stats/mixing.hpp"
#include "host/stats/modes.hpp"
#include "host/stats/strata.hpp"
#include "host/stats/weighted.hpp"
#include "kernels/reductions/labels.hpp"
#include "kernels/reductions/mode_sums.hpp"

namespace tercet {
namespace {

constexpr double core_sds = 10;
constexpr i64 scale_sample = 1021;

// A mode's core leaves out strays from far modes too small to have parts of their own. Its limit
// comes from the median distance to the median, which strays do not move.
CoreLimits limits_from(std::span<double> sample, const double* parameter) {
  const auto quantile = [&](double share) {
    const auto nth = sample.begin() + static_cast<std::ptrdiff_t>(share * sample.size());
    std::ranges::nth_element(sample, nth);
    return *nth;
  };
  const double median = quantile(0.5);
  for (double& value : sample) value = std::abs(value - median);
  // A normal holds `share` within `sds`.
  const auto limit_from = [&](double share, double sds) {
    const double limit = core_sds * quantile(share) / sds;
    return limit > 0 ? limit : infinity();
  };
  return {parameter, median, limit_from(0.5, 0.674), limit_from(0.35, 0.454),
          limit_from(0.65, 0.935)};
}

std::vector<CoreLimits> find_cores(const PointCloud& points, RowList members) {
  const Buffer<u32> picks =
      Strata(*points.device, points.weight_list(), members).pick(scale_sample);
  std::vector<double> samples = points.fetch(list_of(picks));
  std::vector<CoreLimits> cores(points.parameters.size());
  points.device->share(static_cast<int>(cores.size()), [&](int i) {
    cores[i] = limits_from(std::span(samples).subspan(i * scale_sample, scale_sample),
                           points.parameters[i].data());
  });
  return cores;
}

// The errors of the centres come from the delta method, and from how far other draws might have
// moved the core.
void add_centers(const PointCloud& points, const Labels& labels, RowList members, double weight,
                 int chains, Mode& mode) {
  Device& device = *points.device;
  const auto dim = static_cast<int>(points.parameters.size());
  const std::vector<CoreLimits> cores = find_cores(points, members);
  Mirror<const CoreLimits> sent_cores(device, cores);
  const std::vector<double> all_sums = reduce(
      device, dim, members.count, CoreSums{{}, sent_cores.data(), members, points.weight_list()});
  std::vector<CenterPull> pulls;
  std::vector<double> doubts;
  for (int i = 0; i < dim; ++i) {
    const double* sums = &all_sums[i * CoreSums::terms];
    const double mean = sums[CoreSums::moment] / sums[CoreSums::mass];
    mode.center.push_back(cores[i].median + mean);
    mode.sd.push_back(
        std::sqrt(std::max(0.0, sums[CoreSums::squares] / sums[CoreSums::mass] - mean * mean)));
    pulls.push_back({cores[i].parameter, mode.center[i], cores[i].usual + std::abs(mean), weight});
    doubts.push_back((sums[CoreSums::inner_moment] / sums[CoreSums::inner_mass] -
                      sums[CoreSums::outer_moment] / sums[CoreSums::outer_mass]) /
                     2);
  }
  Mirror<const CenterPull> sent_pulls(device, pulls);
  std::vector<double> variances =
      reduce(device, dim, members.count,
             SquaredPulls{{}, sent_pulls.data(), members, points.weight_list()});
  const i64 count = labels.values.size();
  if (chains > 0 && count / chains >= diagnostics::shortest_chain) {
    device.share(dim, [&](int i) {
      const PullSeries series = {pulls[i], labels.values.data(), mode.label, points.weight_list()};
      variances[i] *= count / diagnostics::effective_size(device, chains, count / chains, series);
    });
  }
  for (int i = 0; i < dim; ++i)
    mode.center_err.push_back(std::hypot(std::sqrt(variances[i]), doubts[i]));
}

// The delta method: the root of sum w^2 (indicator - weight)^2.
double independent_error(const WeightTotals& own, const WeightTotals& all) {
  const double weight = own.sum / all.sum;
  const double outside = std::max(0.0, all.relative_squares - own.relative_squares);
  return std::sqrt((1 - weight) * (1 - weight) * own.relative_squares + weight * weight * outside) *
         own.largest / all.sum;
}

// Chains that never cross only show where they started, however many there are. So the effective
// size is at most that of the independent draws that would cross as often, 2 p (1 - p) a draw.
double chain_error(const Labels& labels, int chains, int label, double weight) {
  const double variance = weight * (1 - weight);
  if (variance <= 0) return 0;
  const std::size_t crossings = count_crossings(labels, chains, label);
  double size = static_cast<double>(crossings) / (2 * variance);
  const i64 length = labels.values.size() / chains;
  if (crossings > 0 && length >= diagnostics::shortest_chain) {
    size = std::min(size, diagnostics::effective_size(labels.values.device(), chains, length,
                                                      HasLabel{labels.values.data(), label}));
  }
  return std::sqrt(variance / std::max(size, 1.0));
}

}  // namespace

std::vector<Mode> summarize_modes(const PointCloud& points, const Labels& labels, int chains) {
  if (labels.values.size() != points.all_rows().count)
    throw std::invalid_argument("each point needs one label");
  const RowGroups groups(labels);
  const std::vector<WeightTotals> totals = weigh(points, groups.all());
  WeightTotals all = {};
  for (const WeightTotals& own : totals) {
    all.sum += own.sum;
    all.relative_squares += own.relative_squares;
  }

  std::vector<Mode> modes;
  for (int label = 0; label < labels.count; ++label) {
    const WeightTotals& own = totals[label];
    if (!(own.sum / all.sum > 0)) continue;
    Mode& mode = modes.emplace_back();
    mode.label = label;
    mode.weight = own.sum / all.sum;
    mode.weight_err =
        chains > 0 ? chain_error(labels, chains, label, mode.weight) : independent_error(own, all);
    add_centers(points, labels, groups[label], own.sum, chains, mode);
  }
  std::stable_sort(modes.begin(), modes.end(),
                   [](const Mode& a, const Mode& b) { return a.weight > b.weight; });
  return modes;
}

}  // namespace tercet
