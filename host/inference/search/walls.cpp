#include "host/inference/search/walls.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

namespace tercet::search {
namespace {

constexpr int most_walls = 3;
constexpr int most_restarts = 8;

// From the distance to the wall along each coordinate, by bisection of its logarithm.
std::optional<Wall> find_wall(Landscape& landscape, const Point& point) {
  constexpr int halvings = 14;
  constexpr double farthest = 0.3;
  constexpr double nearest = 1e-13;
  const int dim = landscape.dim();
  Wall wall = {landscape.natural_of(point), Point(dim)};
  struct Bracket {
    int i;
    double inside;
    double outside;
    double middle() const { return std::copysign(std::sqrt(inside * outside), outside); }
  };
  const auto shift_of = [&](int i, double reach) {
    return landscape.priors[i].from_unconstrained(point[i] + reach).natural - wall.origin[i];
  };
  const auto log_likes_at = [&](const std::vector<Bracket>& brackets, auto reach) {
    std::vector<double> probes;
    for (const Bracket& each : brackets) {
      append(probes, wall.origin);
      probes[probes.size() - dim + each.i] += shift_of(each.i, std::invoke(reach, each));
    }
    return landscape.log_likes(probes);
  };
  std::vector<Bracket> brackets;
  for (int i = 0; i < dim; ++i)
    brackets.insert(brackets.end(), {{i, nearest, farthest}, {i, -nearest, -farthest}});
  const std::vector<double> ends = log_likes_at(brackets, &Bracket::outside);
  auto end = ends.begin();
  std::erase_if(brackets, [&](const Bracket& /*each*/) { return *end++ > -infinity(); });
  if (brackets.empty()) return std::nullopt;
  for (int step = 0; step < halvings; ++step) {
    const std::vector<double> values = log_likes_at(brackets, &Bracket::middle);
    for (auto value = values.begin(); Bracket & each : brackets)
      (*value++ > -infinity() ? each.inside : each.outside) = each.middle();
  }
  for (const Bracket& each : brackets) {
    const double slope = 1 / shift_of(each.i, each.middle());
    if (!std::isfinite(slope)) return std::nullopt;
    if (std::abs(slope) > std::abs(wall.normal[each.i])) wall.normal[each.i] = slope;
  }
  return wall;
}

// The best point on a line straight back from the newest wall. Next to it the barrier is too steep
// for a climb to start.
Point back_away(Landscape& landscape, const Point& point) {
  Point normal = landscape.walls.back().normal;
  double length = 0;
  for (int i = 0; i < landscape.dim(); ++i) {
    normal[i] *= landscape.priors[i].from_unconstrained(point[i]).natural_slope;
    length = std::hypot(length, normal[i]);
  }
  std::vector<double> points = point;
  for (int k = 0; k < 24; ++k) {
    for (int i = 0; i < landscape.dim(); ++i)
      points.push_back(point[i] - std::pow(0.4, k) * normal[i] / length);
  }
  const std::vector<double> values = landscape.values(points);
  const auto best = row_of(points, std::ranges::max_element(values) - values.begin(), point.size());
  return {best.begin(), best.end()};
}

}  // namespace

Climb finish_climb(Landscape& landscape, Climb climb, double enough) {
  for (int restarts = 0; restarts < most_restarts && !landscape.is_stopped(); ++restarts) {
    const bool may_add = climb.is_blocked && landscape.walls.size() < most_walls;
    const std::optional<Wall> wall = may_add ? find_wall(landscape, climb.point) : std::nullopt;
    if (!wall && !((climb.is_cut_short || climb.is_blocked) && climb.value < enough)) break;
    if (wall) landscape.walls.push_back(*wall);
    Climb next({wall ? back_away(landscape, climb.point) : climb.point});
    Climb::run(landscape, {&next, 1}, [](const Climb& /*climb*/) { return false; });
    if (wall && next.value == -infinity()) landscape.walls.pop_back();
    if (next.value <= (wall ? -infinity() : climb.value + 1)) break;
    next.path.insert(next.path.begin(), climb.path.begin(), climb.path.end());
    climb = std::move(next);
  }
  return climb;
}

}  // namespace tercet::search
