#include "host/inference/search/maxima.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "host/inference/search/variational.hpp"
#include "host/inference/search/walls.hpp"
#include "host/stats/log_sum.hpp"

namespace tercet::search {
namespace {

constexpr std::size_t most_maxima = 400;
constexpr std::size_t most_heaviest = 24;
const double log_notable = std::log(1e-3);

double mass_of(const Maximum& maximum) { return maximum.candidate.log_mass; }

// At its centre, unless that lies in a hole, as a shell's does.
double bulk_density(const Candidate& candidate) {
  const TransportMap& map = candidate.map;
  return std::max(candidate.log_density,
                  candidate.log_mass - map.log_volume() - map.dim() * (half_log_two_pi + 0.5));
}

}  // namespace

std::span<const Maximum> Maxima::heaviest() const {
  return all().first(std::min(all_.size(), most_heaviest));
}

double Maxima::log_mass() const {
  double sum = -infinity();
  for (const Maximum& each : all_) sum = log_add(sum, mass_of(each));
  return sum;
}

bool Maxima::is_notable(const Maximum& maximum) const {
  return mass_of(maximum) > mass_of(best()) + log_notable;
}

double Maxima::squared_radius(const Maximum& maximum, std::span<const double> point) const {
  return maximum.candidate.map.squared_radii(landscape_.priors.data(), point)[0];
}

void Maxima::insert(Maximum maximum) {
  maximum.candidate.round = round;
  if (!std::isfinite(mass_of(maximum)) && !all_.empty()) return;
  const auto place = std::ranges::upper_bound(all_, mass_of(maximum), std::greater(), mass_of);
  all_.insert(place, std::move(maximum));
  if (all_.size() > most_maxima) all_.pop_back();
}

// The maximum whose top is near the point, and whose approximation gives the density there.
Maximum* Maxima::explanation_of(const Point& point, double value) {
  const auto explains = [&](const Maximum& each) {
    const double fall = each.top_value - value;
    if (fall < -0.3 || fall > 2) return false;
    const Point offset = landscape_.difference(each.top, point);
    Point moved(each.candidate.map.center().begin(), each.candidate.map.center().end());
    for (std::size_t i = 0; i < moved.size(); ++i) moved[i] += offset[i];
    const double squared = squared_radius(each, moved);
    return squared < 4 && std::abs(fall - 0.5 * squared) < 0.3 + 0.25 * squared;
  };
  const auto found = std::ranges::find_if(all_, explains);
  return found == all_.end() ? nullptr : &*found;
}

// A maximum that is as wide, and in whose bulk the candidate lies.
Maximum* Maxima::twin_of(const Candidate& candidate) {
  const double dim = landscape_.dim();
  const auto is_twin = [&](const Maximum& each) {
    return std::abs(each.candidate.log_density - candidate.log_density) < 1 + std::sqrt(dim) &&
           squared_radius(each, candidate.map.center()) < 2 + dim &&
           candidate.map.squared_radii(landscape_.priors.data(), each.candidate.map.center())[0] <
               2 + dim;
  };
  const auto found = std::ranges::find_if(all_, is_twin);
  return found == all_.end() ? nullptr : &*found;
}

// One of the first so many maxima, whose bulk no valley parts from this point. The point lies at
// most `most_depth` below it.
Maximum* Maxima::joined_to(std::span<const double> point, double value, double most_depth,
                           std::size_t among) {
  constexpr std::array fractions = {0.15, 0.5, 0.8};
  const Point from = landscape_.natural_of(point);
  std::vector<Maximum*> tried;
  std::vector<double> probes;
  for (Maximum& known : std::span(all_).first(std::min(among, heaviest().size()))) {
    // A normal peak has no neck, so a point above its top belongs to another mode.
    if ((known.candidate.misfit < least_misfit_of_neck && value > known.top_value + 3) ||
        value < bulk_density(known.candidate) - most_depth)
      continue;
    tried.push_back(&known);
    const Point to = landscape_.natural_of(known.candidate.map.center());
    for (const double fraction : fractions) {
      Point between = from;
      for (std::size_t i = 0; i < to.size(); ++i) between[i] += fraction * (to[i] - from[i]);
      append(probes, landscape_.unconstrained_of(between));
    }
  }
  const std::vector<double> values = landscape_.values(probes);
  for (std::size_t k = 0; k < tried.size(); ++k) {
    const double lowest = std::min(value, bulk_density(tried[k]->candidate));
    if (std::ranges::min(row_of(values, k, fractions.size())) > lowest - 2 - std::sqrt(from.size()))
      return tried[k];
  }
  return nullptr;
}

// To the nearest top.
double Maxima::squared_distance(const Point& point) const {
  double least = infinity();
  for (const Maximum& each : all_) {
    const Point offset = landscape_.difference(each.top, point);
    least = std::min(least, inner_product(offset.data(), offset.data(), landscape_.dim()));
  }
  return least;
}

// Even a mode as wide as the prior would be negligible.
bool Maxima::is_low(double log_density) const {
  return !all_.empty() && landscape_.log.context.target.is_proper() &&
         log_density + 1.5 * landscape_.dim() < mass_of(best()) - 12;
}

bool Maxima::is_low(const Climb& climb) const {
  return !climb.is_blocked && !climb.is_cut_short && landscape_.walls.empty() &&
         is_low(climb.value);
}

std::vector<Summit> Maxima::summits() const {
  std::vector<Summit> high = summits_;
  std::erase_if(high, [&](const Summit& each) { return is_low(each.log_density); });
  return high;
}

// If it is a poor start for chains, or seems light but may not be.
bool Maxima::is_worth_moving(const Candidate& candidate) const {
  const double most = all_.empty() ? -infinity() : mass_of(best());
  const bool is_in_doubt = candidate.misfit > least_misfit_of_neck && candidate.log_mass < most - 3;
  return landscape_.dim() <= most_correlated_parameters && (candidate.is_rough() || is_in_doubt) &&
         (candidate.most_log_mass() > most + log_notable || candidate.misfit == infinity());
}

Maximum Maxima::approximate(const Climb& stopped) {
  const Climb climb =
      finish_climb(landscape_, stopped, all_.empty() ? -infinity() : best().candidate.log_density);
  if (is_low(climb)) return sketch_maximum(landscape_, climb);
  const auto barrier_at = [&](std::span<const double> point) {
    return landscape_.log_barrier(landscape_.natural_of(point).data());
  };
  Maximum maximum = laplace_maximum(landscape_, climb);
  Candidate& candidate = maximum.candidate;
  const double barrier = barrier_at(candidate.map.center());
  candidate.log_mass -= barrier;
  candidate.log_density -= barrier;
  maximum.top_value -= barrier_at(climb.point);
  // No normal fits a mode that a wall cuts.
  if (!landscape_.walls.empty()) candidate.misfit += climb.is_blocked ? infinity() : 1;
  landscape_.walls.clear();
  return maximum;
}

// Says whether it is a new maximum.
bool Maxima::add(const Climb& climb, int& moves_left) {
  Maximum maximum = approximate(climb);
  const Candidate& candidate = maximum.candidate;
  Maximum* twin = twin_of(candidate);
  if (twin == nullptr && is_worth_moving(candidate)) {
    twin = joined_to(candidate.map.center(), candidate.log_density, landscape_.dim() + 10,
                     most_heaviest);
    if (twin == nullptr && moves_left-- > 0) {
      move_to_bulk(landscape_, maximum);
      twin = twin_of(candidate);
    }
  }
  if (twin != nullptr || candidate.is_rough() || candidate.is_in_bulk)
    summits_.push_back({maximum.top, maximum.top_value});
  twin == nullptr ? insert(std::move(maximum)) : void(++twin->hits);
  return twin == nullptr;
}

std::vector<Climb> Maxima::climbs_from(Starts starts) {
  std::vector<Climb> climbs;
  for (Start& start : starts) climbs.emplace_back(std::move(start));
  Climb::run(landscape_, climbs, [&](const Climb& each) {
    // With a slow function, one that creeps far below the best is given up.
    const double depth = all_.empty() ? 0 : best().candidate.log_density - each.value;
    if (landscape_.is_frugal() && each.steps > 8 && is_low(each) && 1000 * each.pace < depth)
      return true;
    return each.steps > 2 && explanation_of(each.point, each.value) != nullptr;
  });
  return climbs;
}

int Maxima::climb_from(Starts starts, bool takes_all) {
  std::vector<Climb> climbs = climbs_from(std::move(starts));
  std::erase_if(climbs, [](const Climb& each) { return each.value == -infinity(); });
  std::ranges::stable_sort(climbs, std::greater(), &Climb::value);
  const int most = landscape_.has_gradient() && landscape_.dim() <= 50 ? 32 : 10;
  int moves_left = 5;
  int added = 0;
  for (int made = 0; !climbs.empty() && !landscape_.is_stopped();) {
    // Along a ridge, a wall or the neck of a funnel, every climb ends somewhere else. So the
    // highest and the most remote take turns.
    auto next = climbs.begin();
    if (made % 2 == 1 && made < most) {
      next = std::ranges::max_element(climbs, {}, [&](const Climb& each) {
        return is_low(each) ? 0 : squared_distance(each.point);
      });
    }
    const Climb each = std::move(*next);
    climbs.erase(next);
    Maximum* known = explanation_of(each.point, each.value);
    const bool is_explained = known != nullptr;
    if (!is_explained && each.is_blocked)
      known = joined_to(each.point, each.value, infinity(), most_heaviest);
    // A low maximum serves only to predict the density.
    const std::size_t most_low = landscape_.is_frugal() ? 4 : most_heaviest;
    if (known != nullptr) ++known->hits;
    if (known == nullptr && (made < most || takes_all) &&
        !(is_low(each) && all_.size() >= most_low)) {
      ++made;
      added += add(each, moves_left) ? 1 : 0;
    } else if (!is_explained) {
      summits_.push_back({each.point, each.value});
    }
  }
  return added;
}

void Maxima::mark_followers() {
  for (std::size_t k = std::min(all_.size(), 2 * most_heaviest); k-- > 1;) {
    Candidate& own = all_[k].candidate;
    if (own.misfit < least_misfit_of_neck || own.misfit == infinity()) continue;
    const Maximum* leader =
        joined_to(own.map.center(), bulk_density(own), landscape_.dim() + 10, k);
    own.is_follower = leader != nullptr;
    if (leader != nullptr && mass_of(*leader) > own.log_mass + 5 &&
        own.log_density > leader->candidate.log_density)
      all_.erase(all_.begin() + static_cast<i64>(k));
  }
}

}  // namespace tercet::search
