#include <algorithm>
#include <cmath>

#include "host/inference/search/line.hpp"
#include "host/inference/search/starts.hpp"

namespace tercet::search {
namespace {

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
    // The strata of the peaks that a valley parts from the maximum's own, highest first.
    const auto other_peaks = [&](const std::vector<double>& values, i64 reach) {
      std::vector<double> peaks = peaks_of(values, reach);
      const auto own = static_cast<i64>(own_place * static_cast<double>(values.size()));
      for (i64 k = std::max<i64>(0, own - reach);
           k <= std::min(own + reach, i64(values.size()) - 1); ++k)
        peaks[k] = -infinity();
      return highest(peaks, values.size());
    };
    const auto add_starts = [&](const Line& line, const std::vector<double>& values) {
      const std::vector<std::size_t> peaks = other_peaks(values, 1);
      for (const std::size_t stratum :
           std::span(peaks).first(std::min<std::size_t>(peaks.size(), 2)))
        scanned.starts.push_back({line.unconstrained(static_cast<int>(stratum)), maximum.widths});
      return peaks.size();
    };
    const Line line(landscape, natural, i, sizes.usual, false);
    std::vector<double> values = line.log_likes();
    const std::size_t peaks = add_starts(line, values);
    // A wall may leave only a part of the line.
    std::erase(values, -infinity());
    if (values.size() < 8) continue;
    const bool is_rugged = peaks > values.size() / 8;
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
    const Line fine(landscape, natural, i, static_cast<int>(count), is_rugged);
    if (!is_rugged) {
      add_starts(fine, fine.log_likes());
      continue;
    }
    scanned.rugged.insert(i);
    const bool is_frugal = landscape.is_frugal();
    std::vector<std::size_t> strata = other_peaks(fine.log_likes(), 8);
    strata.resize(std::min<std::size_t>(strata.size(), is_frugal ? 24 : 256));
    for (Point& point : fine.polished(strata, is_frugal ? 16 : 64, is_frugal ? 6 : 16))
      scanned.starts.push_back({std::move(point), maximum.widths});
  }
  return scanned;
}

}  // namespace tercet::search
