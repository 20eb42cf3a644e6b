#include <algorithm>
#include <cmath>
#include <map>

#include "host/inference/search/named.hpp"
#include "host/inference/search/starts.hpp"

namespace tercet::search {
namespace {

constexpr int most_halvings = 8;

struct Place {
  Point natural;
  double log_like;
};

// One period has left its peak, on the side away from another.
struct Vacated {
  double log_like;  // While the peak is empty.
  Point taken;      // With the other period on it.
};

std::optional<Vacated> vacate(Landscape& landscape, const Point& natural, int from, int to) {
  const Point held = named_values(landscape.log.context.target, natural);
  Point values = held;
  for (int k = 1; k <= most_halvings; ++k) {
    values[from] = held[from] - std::ldexp(held[to] - held[from], -k);
    const std::optional<Point> left = point_with(landscape, values, natural);
    const double log_like = left ? landscape.log_likes(*left)[0] : -infinity();
    if (!left || !(log_like > -infinity())) continue;
    values[to] = held[from];
    const std::optional<Point> taken = point_with(landscape, values, *left);
    if (taken) return Vacated{log_like, *taken};
    break;
  }
  return {};
}

class HandOvers {
 public:
  HandOvers(Landscape& landscape, std::set<int> periods, std::size_t most_swaps)
      : landscape_(landscape),
        periods_(std::move(periods)),
        swaps_(possible_swaps(landscape.priors, most_swaps)) {}

  // Best first, so that it is the weakest group that goes free.
  std::vector<Point> from(const Point& natural) {
    std::vector<Point> points;
    if (swaps_.empty()) return points;
    add_offers({natural, landscape_.log_likes(natural)[0]});
    while (!offers_.empty()) {
      const auto offer = offers_.extract(std::ranges::max_element(
          offers_, {}, [](const auto& each) { return each.second.log_like; }));
      freed_.insert(offer.key());
      points.push_back(offer.mapped().natural);
      add_offers(offer.mapped());
    }
    return points;
  }

 private:
  void add_offers(const Place& place) {
    std::map<std::pair<int, int>, std::optional<Vacated>> known;
    const auto consider = [&](const Swap& swap, std::pair<int, int> pair, int from, int to) {
      if (freed_.contains(from)) return;
      if (!known.contains({from, to}))
        known[{from, to}] = vacate(landscape_, place.natural, from, to);
      const std::optional<Vacated>& vacated = known[{from, to}];
      if (!vacated) return;
      const Point point = exchanged(vacated->taken, swap, pair);
      const double log_like = landscape_.log_likes(point)[0];
      // The taker must win back most of what the peak was worth.
      const double worth = place.log_like - vacated->log_like;
      if (!(worth > 3 && log_like > place.log_like - worth / 2)) return;
      periods_.insert({from, to});
      if (!offers_.contains(from) || log_like > offers_[from].log_like)
        offers_[from] = {point, log_like};
    };
    const std::set<std::pair<int, int>> passing = exchangeable(place);
    for (const Swap& swap : swaps_) {
      for (const auto& [i, j] : swap) {
        if (!(periods_.contains(i) || periods_.contains(j)) || passing.contains({i, j})) continue;
        consider(swap, {i, j}, i, j);
        consider(swap, {i, j}, j, i);
      }
    }
  }

  // Groups that can simply change places never stand in each other's way. An exchange that the
  // model sorts back again does not count.
  std::set<std::pair<int, int>> exchangeable(const Place& place) const {
    const Target& target = landscape_.log.context.target;
    std::vector<double> points;
    for (const Swap& swap : swaps_) append(points, exchanged(place.natural, swap));
    const std::vector<double> log_likes = landscape_.log_likes(points);
    const Point held = named_values(target, place.natural);
    std::set<std::pair<int, int>> pairs;
    for (std::size_t k = 0; k < swaps_.size(); ++k) {
      if (std::abs(log_likes[k] - place.log_like) < 1e-6 &&
          named_values(target, exchanged(place.natural, swaps_[k])) != held)
        pairs.insert(swaps_[k].begin(), swaps_[k].end());
    }
    return pairs;
  }

  Landscape& landscape_;
  std::set<int> periods_;
  std::vector<Swap> swaps_;
  std::map<int, Place> offers_;  // By the period that goes free.
  std::set<int> freed_;
};

}  // namespace

Starts hand_over_peaks(Landscape& landscape, const Maximum& maximum, const std::set<int>& rugged,
                       std::size_t most_swaps) {
  Starts starts;
  for (const Point& natural :
       HandOvers(landscape, rugged, most_swaps).from(landscape.natural_of(maximum.top)))
    starts.push_back({landscape.unconstrained_of(natural)});
  return starts;
}

}  // namespace tercet::search
