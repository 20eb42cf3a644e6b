#include "host/stats/peaks.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <unordered_map>

namespace tercet {
namespace {

constexpr int bins_per_lobe = 8;
constexpr double lightest = 5e-4;
constexpr std::size_t most_peaks = 100;

struct Bin {
  double weight = 0;
  bool taken = false;
};

using Histogram = std::unordered_map<std::int64_t, Bin>;

// The last bin of the peak in one direction: the emptiest within a lobe, past the top's shoulder.
std::int64_t valley(Histogram& bins, std::int64_t top, int direction) {
  constexpr int shoulder = 3;
  std::int64_t emptiest = top;
  for (int step = 1; step <= bins_per_lobe; ++step) {
    const std::int64_t index = top + direction * step;
    if (bins[index].taken) break;
    if (step <= shoulder || bins[index].weight < bins[emptiest].weight) emptiest = index;
  }
  return emptiest;
}

}  // namespace

std::vector<Peak> find_peaks(std::span<const double> values, std::span<const double> weights,
                             double lobe) {
  const double width = lobe / bins_per_lobe;
  Histogram bins;
  double total = 0;
  for (std::size_t k = 0; k < values.size(); ++k) {
    const double weight = weights.empty() ? 1 : weights[k];
    bins[static_cast<std::int64_t>(std::clamp(std::floor(values[k] / width), -1e18, 1e18))]
        .weight += weight;
    total += weight;
  }
  std::vector<std::pair<double, std::int64_t>> tops;
  for (const auto& [index, bin] : bins) tops.emplace_back(bin.weight, index);
  std::ranges::sort(tops, std::greater());

  std::vector<Peak> peaks;
  for (const auto& [height, top] : tops) {
    if (peaks.size() == most_peaks ||
        (!peaks.empty() && height * 2 * bins_per_lobe < lightest * total))
      break;
    // The flank of a higher peak is no top.
    if (bins[top].taken || height < std::max(bins[top - 1].weight, bins[top + 1].weight)) continue;
    const std::int64_t first = valley(bins, top, -1);
    const std::int64_t last = valley(bins, top, 1);
    double weight = 0;
    for (std::int64_t index = first; index <= last; ++index) weight += bins[index].weight;
    if (!peaks.empty() && weight < lightest * total) continue;
    for (std::int64_t index = first; index <= last; ++index) bins[index].taken = true;
    peaks.push_back(
        {first * width, (last + 1) * width, (bins[first].weight + bins[last].weight) / total});
  }
  return peaks;
}

}  // namespace tercet
