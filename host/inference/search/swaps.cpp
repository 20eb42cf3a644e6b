#include <algorithm>
#include <cmath>

#include "host/inference/search/starts.hpp"

namespace tercet::search {
namespace {

bool are_alike(const Prior& a, const Prior& b) {
  return a.kind == b.kind && a.logarithmic == b.logarithmic && a.periodic == b.periodic &&
         a.low < b.high && b.low < a.high;
}

}  // namespace

// A group's parameters may lie together, or each in a vector of its own. Those vectors may also be
// known by their priors alone.
std::vector<Swap> possible_swaps(std::span<const Prior> priors, std::size_t most) {
  const auto dim = static_cast<int>(priors.size());
  std::vector<Swap> swaps;
  std::vector<std::vector<int>> classes;
  for (int i = 0; i < dim; ++i) {
    const auto same = std::ranges::find_if(classes, [&](const std::vector<int>& members) {
      const Prior& first = priors[members[0]];
      return are_alike(first, priors[i]) && first.center == priors[i].center &&
             first.scale == priors[i].scale;
    });
    same == classes.end() ? classes.push_back({i}) : same->push_back(i);
  }
  for (std::size_t size = 2; size <= 12; ++size) {
    std::vector<std::vector<int>> equal = classes;
    std::erase_if(equal, [&](const std::vector<int>& members) { return members.size() != size; });
    for (unsigned subset = 1; subset < 1U << std::min<std::size_t>(equal.size(), 6); ++subset) {
      for (std::size_t k = 0; k + 1 < size; ++k) {
        Swap& swap = swaps.emplace_back();
        for (std::size_t c = 0; subset >> c != 0; ++c) {
          if ((subset >> c & 1) != 0) swap.emplace_back(equal[c][k], equal[c][k + 1]);
        }
      }
    }
  }
  const auto add_run = [&](int first, int pairs, int stride, int offset) {
    Swap swap;
    for (int i = first;
         i + offset < dim && std::ssize(swap) < pairs && are_alike(priors[i], priors[i + offset]);
         i += stride)
      swap.emplace_back(i, i + offset);
    if (std::ssize(swap) == pairs) swaps.push_back(std::move(swap));
  };
  for (int pairs = 1; 2 * pairs <= dim && pairs <= 12 && swaps.size() < 4 * most; ++pairs) {
    for (int first = 0; first < dim; ++first) {
      add_run(first, pairs, 1, pairs);
      for (int stride = 2; pairs > 1 && stride <= 12; ++stride) add_run(first, pairs, stride, 1);
    }
  }
  for (Swap& swap : swaps) std::ranges::sort(swap);
  std::vector<Swap> distinct;
  for (auto swap = swaps.begin(); swap != swaps.end() && distinct.size() < most; ++swap) {
    if (std::ranges::count(distinct, *swap) == 0) distinct.push_back(*swap);
  }
  return distinct;
}

Point exchanged(Point values, const Swap& swap, std::pair<int, int> kept) {
  for (const std::pair<int, int>& pair : swap) {
    if (pair != kept) std::swap(values[pair.first], values[pair.second]);
  }
  return values;
}

Start swapped(const Landscape& landscape, const Maximum& maximum, const Swap& swap) {
  return {landscape.unconstrained_of(exchanged(landscape.natural_of(maximum.top), swap)),
          exchanged(maximum.widths, swap)};
}

std::vector<Swap> likely_symmetries(Landscape& landscape, const Maximum& maximum,
                                    std::size_t most_tried) {
  constexpr std::size_t near_misses = 3;  // A mixture's weight may have to change too.
  std::vector<Swap> swaps = possible_swaps(landscape.priors, most_tried);
  std::vector<double> points;
  std::erase_if(swaps, [&](const Swap& swap) {
    const Point point = swapped(landscape, maximum, swap).point;
    const double radius2 = maximum.candidate.map.squared_radii(landscape.priors.data(), point)[0];
    const bool stays =
        !(radius2 > 25) || std::ranges::any_of(point, [](double u) { return std::isnan(u); });
    if (!stays) append(points, point);
    return stays;
  });
  const std::vector<double> values = landscape.values(points);
  std::vector<Swap> likely;
  for (std::size_t misses = 0; const std::size_t k : highest(values, 16)) {
    if (values[k] > maximum.top_value - 5 || misses++ < near_misses) likely.push_back(swaps[k]);
  }
  return likely;
}

}  // namespace tercet::search
