#include <algorithm>
#include <cmath>

#include "host/inference/search/starts.hpp"

namespace tercet::search {
namespace {

// The maximum, with coordinate i at one quantile from each of `count` strata of its prior. Along a
// rugged coordinate, half of the points also redraw a companion, such as the phase of a period.
class Line {
 public:
  Line(Landscape& landscape, const Point& natural, int i, int count, bool has_companions)
      : landscape_(landscape),
        natural_(natural),
        i_(i),
        count_(count),
        stream_(landscape.new_stream()) {
    for (int j = 0; has_companions && j < landscape.dim(); ++j) {
      if (j != i) companions_.insert(companions_.end(), landscape.priors[j].periodic ? 4 : 1, j);
    }
  }

  void add_point(int k, std::vector<double>& points) const {
    append(points, natural_);
    double* point = &points[points.size() - natural_.size()];
    Random random(stream_, Purpose::search, k, 0);
    point[i_] = landscape_.priors[i_].from_unit((k + random.uniform()) / count_);
    if (companions_.empty() || k % 2 == 0) return;
    const int j = companions_[random.below(static_cast<int>(companions_.size()))];
    point[j] = landscape_.priors[j].from_unit(random.uniform());
  }

  std::vector<double> log_likes() const {
    constexpr int per_batch = 1 << 15;
    std::vector<double> all;
    for (int first = 0; first < count_; first += per_batch) {
      std::vector<double> points;
      for (int k = first; k < std::min(count_, first + per_batch); ++k) add_point(k, points);
      append(all, landscape_.log_likes(points));
    }
    return all;
  }

  Point unconstrained(int k) const {
    Point point;
    add_point(k, point);
    return landscape_.unconstrained_of(point);
  }

 private:
  Landscape& landscape_;
  const Point& natural_;
  int i_;
  int count_;
  u64 stream_;
  std::vector<int> companions_;
};

// The values of the points that are highest within `reach` places, and elsewhere -inf.
std::vector<double> peaks_of(const std::vector<double>& values, i64 reach) {
  std::vector<double> peaks(values.size(), -infinity());
  for (i64 k = 0; k < std::ssize(values); ++k) {
    const auto first = values.begin() + std::max<i64>(0, k - reach);
    const auto end = values.begin() + std::min(std::ssize(values), std::ptrdiff_t{k + reach + 1});
    if (std::any_of(first, end, [&](double other) { return other > values[k]; })) continue;
    const double noise = 1e-9 * (1 + std::abs(values[k]));
    if (*std::min_element(first, end) < values[k] - noise) peaks[k] = values[k];
  }
  return peaks;
}

bool are_alike(const Prior& a, const Prior& b) {
  return a.kind == b.kind && a.logarithmic == b.logarithmic && a.periodic == b.periodic &&
         a.low < b.high && b.low < a.high;
}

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

}  // namespace

Scanned scan_coordinates(Landscape& landscape, const Maximum& maximum, ScanSizes sizes) {
  constexpr double wanted_hits = 12;
  const int dim = landscape.dim();
  const Point natural = landscape.natural_of(maximum.top);
  const double peak = landscape.log_likes(natural)[0];
  Scanned scanned;
  for (int i = 0; i < dim && !landscape.is_stopped(); ++i) {
    const Prior& prior = landscape.priors[i];
    const double own_place = prior.to_unit(natural[i]);
    // Each peak that a valley parts from the maximum's own.
    const auto add_starts = [&](const Line& line, const std::vector<double>& values, i64 reach,
                                std::size_t most) {
      std::vector<double> peaks = peaks_of(values, reach);
      const auto own = static_cast<i64>(own_place * static_cast<double>(values.size()));
      for (i64 k = std::max<i64>(0, own - reach);
           k <= std::min(own + reach, i64(values.size()) - 1); ++k)
        peaks[k] = -infinity();
      const std::vector<std::size_t> order = highest(peaks, values.size());
      for (std::size_t rank = 0; rank < std::min(most, order.size()); ++rank)
        scanned.starts.push_back(
            {line.unconstrained(static_cast<int>(order[rank])), maximum.widths});
      return order.size();
    };
    const Line line(landscape, natural, i, sizes.usual, false);
    std::vector<double> values = line.log_likes();
    const bool is_rugged = add_starts(line, values, 1, 2) > values.size() / 8;
    std::ranges::sort(values);
    const double depth = peak - values[values.size() / 2];
    const bool is_level = values[3 * values.size() / 4] - values[values.size() / 4] < 0.01 * depth;
    if (!(depth > 3 && depth < infinity() && (is_rugged || is_level))) continue;

    // The share of the prior in which the maximum's own peak stands above half its height.
    const double half_width = maximum.widths[i] * std::sqrt(depth);
    const double share =
        2 * half_width * std::exp(prior.from_unconstrained(maximum.top[i]).log_density);
    const double count =
        is_rugged ? std::clamp<double>(wanted_hits / share, sizes.least_rugged, sizes.most_rugged)
                  : std::min<double>(wanted_hits / share, sizes.most_level);
    if (!(count > sizes.usual)) continue;
    scanned.is_rugged |= is_rugged;
    const Line fine(landscape, natural, i, static_cast<int>(count), is_rugged);
    add_starts(fine, fine.log_likes(), is_rugged ? 8 : 1,
               is_rugged ? (landscape.is_frugal() ? 6 : 16) : 2);
  }
  return scanned;
}

Start swapped(const Landscape& landscape, const Maximum& maximum, const Swap& swap) {
  Point natural = landscape.natural_of(maximum.top);
  Point scales = maximum.widths;
  for (const auto& [i, j] : swap) {
    std::swap(natural[i], natural[j]);
    std::swap(scales[i], scales[j]);
  }
  return {landscape.unconstrained_of(natural), scales};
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
