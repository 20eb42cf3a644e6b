// Densities are counts over the widths of windows of consecutive sorted values, so there is no
// bandwidth and no unit.
#include "host/stats/valley.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <vector>

#include "host/stats/extremes.hpp"
#include "host/stats/sort.hpp"

namespace tercet::diagnostics {
namespace {

// The projection of a thin ring reaches a depth of 7 with the windows of Peaks, and is no pair of
// modes.
constexpr double required_depth = 10;
constexpr int narrowest_peak_log2 = 3;
constexpr int windows_per_span_log2 = 2;

double square(double x) { return x * x; }

// The root of a Poisson count has sd 1/2. Both bounds err toward a shallower valley.
double count_at_least(std::size_t count) { return square(std::sqrt(count) - 1); }
double count_at_most(std::size_t count) { return square(std::sqrt(count) + 1.5); }

// The highest density on each side of any position.
class Peaks {
 public:
  explicit Peaks(std::span<const double> ascending) {
    for (std::size_t span = 1 << narrowest_peak_log2; 2 * span < ascending.size(); span *= 2) {
      Scale& scale = scales_.emplace_back();
      const double count = count_at_least(span);
      for (std::size_t i = 0; i + span < ascending.size(); i += span >> windows_per_span_log2) {
        scale.up_to.push_back(count / (ascending[i + span] - ascending[i]));
      }
      const auto higher = [](double a, double b) { return std::max(a, b); };
      scale.from.resize(scale.up_to.size());
      std::partial_sum(scale.up_to.rbegin(), scale.up_to.rend(), scale.from.rbegin(), higher);
      std::partial_sum(scale.up_to.begin(), scale.up_to.end(), scale.up_to.begin(), higher);
    }
  }

  // The lower of the peaks up to index `first` and from index `last`. A peak must span a third to
  // two thirds of the smaller side, which rules out the spike where a curve turns back, and the
  // clump where a chain lingers.
  double lower(std::size_t first, std::size_t last, std::size_t smaller_side) const {
    const int span_log2 =
        std::max(narrowest_peak_log2, static_cast<int>(std::bit_width(smaller_side / 3)));
    const int step_log2 = span_log2 - windows_per_span_log2;
    const Scale& scale = scales_[span_log2 - narrowest_peak_log2];
    return std::min(scale.up_to[(first - (std::size_t{1} << span_log2)) >> step_log2],
                    scale.from[((last - 1) >> step_log2) + 1]);
  }

 private:
  // Running maxima over the windows of one span.
  struct Scale {
    std::vector<double> up_to;
    std::vector<double> from;
  };
  std::vector<Scale> scales_;
};

// For each distinct value, how many steps between consecutive draws cross the gap above it.
std::vector<int> count_gap_crossings(const SortedDraws& sorted) {
  std::vector<std::uint32_t> ranks(sorted.count);
  std::uint32_t rank = 0;
  for (std::size_t i = 1; i < ranks.size(); ++i) {
    if (sorted.values[i] != sorted.values[i - 1]) ++rank;
    ranks[sorted.origins[i]] = rank;
  }
  std::vector<int> crossings(rank + 1);
  for (std::size_t i = 1; i < ranks.size(); ++i) {
    ++crossings[std::min(ranks[i - 1], ranks[i])];
    --crossings[std::max(ranks[i - 1], ranks[i])];
  }
  std::partial_sum(crossings.begin(), crossings.end(), crossings.begin());
  return crossings;
}

// One long excursion of a chain into a tail can leave a dip behind it, so a valley that was seldom
// crossed must be deeper. Independent draws cross about once or twice per point of the smaller
// side.
double autocorrelation_penalty(int crossings, std::size_t smaller_side) {
  constexpr double enough_crossings = 32;
  const double seen = std::max(crossings, 2);
  return std::clamp(static_cast<double>(smaller_side) / seen, 1.0, 1 + enough_crossings / seen);
}

}  // namespace

LineProfile profile_line(std::span<const double> values) {
  if (!finite_extremes(host_device(), values.data(), std::ssize(values))) return {};
  Sorted sorted(host_device(), values.data(), std::ssize(values));
  std::vector<double> distinct = sorted.values.download();
  distinct.erase(std::unique(distinct.begin(), distinct.end()), distinct.end());
  const std::size_t count = distinct.size();
  if (count < 2 * smallest_side) return {.deepest = {}, .distinct_values = count};

  const Peaks peaks(distinct);
  std::vector<int> crossings;  // Most lines have no candidate, and never need these.
  Valley deepest{.position = 0, .strength = 1};
  for (std::size_t span = 1; span < count; span *= 4) {
    const double per_count = 1 / (required_depth * count_at_most(span));
    // Both sides must outweigh the floor, or any steep rise at an edge would pass for a peak.
    const std::size_t side = std::max(smallest_side, 4 * span);
    for (std::size_t first = side - 1; first + span + side <= count; first += (span + 1) / 2) {
      const std::size_t last = first + span;
      const std::size_t smaller_side = std::min(first + 1, count - last);
      const double width = distinct[last] - distinct[first];
      double strength = peaks.lower(first, last, smaller_side) * width * per_count;
      if (strength <= deepest.strength) continue;
      if (crossings.empty()) crossings = count_gap_crossings(sorted.view());
      strength /= autocorrelation_penalty(crossings[first + span / 2], smaller_side);
      if (strength > deepest.strength) deepest = {distinct[first] + width / 2, strength};
    }
  }
  return {.deepest = deepest, .distinct_values = count};
}

}  // namespace tercet::diagnostics
