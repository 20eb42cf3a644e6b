#include "host/inference/search/creases.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

namespace tercet::search {
namespace {

// Distances from the top, as shares of the draw's. A draw at the rim of a basin has its crease
// near.
constexpr std::array coarse_stops = {0.96, 0.85, 0.66, 0.42, 0.2};
constexpr std::array fine_stops = {0.99, 0.97, 0.94, 0.9,  0.85, 0.79, 0.73, 0.66,
                                   0.59, 0.52, 0.45, 0.38, 0.31, 0.25, 0.2,  0.15};
constexpr double least_crease = 0.01;

// The largest rise of the power from one stretch of the way to either of the next two, over the
// largest power. `values` has the draw's first.
double sharpness(std::span<const double> values, std::span<const double> stops, double top) {
  const auto log_depth = [&](std::size_t k) {
    return std::log1p(std::clamp(top - values[k], 0.0, 1e200));
  };
  std::array<double, 2> earlier = {infinity(), infinity()};
  double rise = 0;
  double largest = 0.1;
  double before = log_depth(0);
  for (std::size_t k = 0; k < stops.size(); ++k) {
    const double after = log_depth(k + 1);
    const double power =
        (after - std::exchange(before, after)) / std::log(stops[k] / (k == 0 ? 1 : stops[k - 1]));
    rise = std::max(rise, power - std::ranges::min(earlier));
    largest = std::max(largest, std::abs(power));
    earlier[k % 2] = power;
  }
  return rise / largest;
}

class Ways {
 public:
  Ways(Landscape& landscape, std::span<const Suspect> suspects, std::span<const Maximum> known)
      : landscape_(landscape), suspects_(suspects) {
    for (const Maximum& maximum : known) append(tops_, landscape.natural_of(maximum.top));
    top_values_ = densities(tops_);
  }

  // Of the ways from some suspects, each to its own goal.
  std::vector<double> creases(std::span<const std::size_t> which,
                              std::span<const std::size_t> goals, std::span<const double> stops) {
    const std::size_t dim = landscape_.dim();
    std::vector<double> probes;
    probes.reserve(which.size() * stops.size() * dim);
    for (const std::size_t k : which) {
      const double* top = &tops_[goals[k] * dim];
      for (const double stop : stops) {
        for (std::size_t i = 0; i < dim; ++i)
          probes.push_back(top[i] + stop * (suspects_[k].point[i] - top[i]));
      }
    }
    const std::vector<double> between = densities(probes);
    std::vector<double> all;
    for (const std::size_t k : which) {
      std::vector<double> values = {suspects_[k].value};
      append(values, row_of(between, all.size(), stops.size()));
      all.push_back(sharpness(values, stops, top_values_[goals[k]]));
    }
    return all;
  }

 private:
  std::vector<double> densities(std::span<const double> natural) {
    std::vector<double> values = landscape_.log_likes(natural);
    for (std::size_t k = 0; k < values.size(); ++k)
      values[k] += landscape_.log_prior(&natural[k * landscape_.dim()]);
    return values;
  }

  Landscape& landscape_;
  std::span<const Suspect> suspects_;
  std::vector<double> tops_;
  std::vector<double> top_values_;
};

}  // namespace

std::vector<std::size_t> beyond_creases(Landscape& landscape, std::span<const Suspect> suspects,
                                        std::span<const Maximum> known, std::size_t most) {
  Ways ways(landscape, suspects, known);
  std::vector<double> least(suspects.size(), infinity());
  std::vector<std::size_t> smoothest(suspects.size());
  std::vector<std::size_t> goals(suspects.size());
  std::vector<std::size_t> open(suspects.size());
  std::iota(open.begin(), open.end(), 0);
  // One smooth way clears a suspect. The half that is least clear tries its next neighbour.
  for (std::size_t turn = 0; !open.empty() && turn < suspects[0].neighbors.size(); ++turn) {
    for (const std::size_t k : open) goals[k] = suspects[k].neighbors[turn];
    std::vector<double> left(suspects.size());
    for (auto k = open.begin(); const double crease : ways.creases(open, goals, coarse_stops)) {
      if (crease < least[*k]) smoothest[*k] = goals[*k];
      left[*k] = least[*k] = std::min(least[*k], crease);
      ++k;
    }
    least = std::move(left);
    open = highest(least, std::max(open.size() / 2, most), least_crease);
  }
  // Shorter stretches keep a crease as sharp, and flatten a mere bend.
  open.resize(std::min(open.size(), std::max(most, suspects.size() / 16)));
  std::vector<std::size_t> found =
      highest(ways.creases(open, smoothest, fine_stops), most, least_crease);
  for (std::size_t& each : found) each = open[each];
  return found;
}

}  // namespace tercet::search
