#include "host/inference/search/named.hpp"

#include <Eigen/LU>
#include <algorithm>
#include <cmath>

namespace tercet::search {
namespace {

constexpr int intervals = 256;
constexpr std::size_t most_followers = 12;

}  // namespace

std::vector<double> named_values(const Target& target, std::vector<double> points) {
  if (target.transform) return target.transform(std::move(points));
  std::vector<Shown> named = target.shown;
  std::erase_if(named, [&](Shown each) {
    return each.is_output && !target.outputs[each.index].is_parameter;
  });
  if (std::ssize(named) != target.dim() || std::ranges::none_of(named, &Shown::is_output))
    return points;
  std::vector<double> values;
  std::vector<double> outputs(target.outputs.size());
  for (std::size_t k = 0; k < points.size() / named.size(); ++k) {
    const std::span<const double> point = row_of(points, k, named.size());
    target.record(point, outputs.data());
    for (const auto [is_output, index] : named)
      values.push_back(is_output ? outputs[index] : point[index]);
  }
  return values;
}

std::optional<Point> point_with(const Landscape& landscape, const Point& values,
                                const Point& start) {
  constexpr double nudge = 1e-6;
  constexpr double longest_step = 2;
  const int dim = landscape.dim();
  Point point = landscape.unconstrained_of(start);
  for (int iteration = 0; iteration < 20; ++iteration) {
    std::vector<double> points = landscape.natural_of(point);
    for (int j = 0; j < dim; ++j) {
      Point moved = point;
      moved[j] += nudge;
      append(points, landscape.natural_of(moved));
    }
    const std::vector<double> named = named_values(landscape.log.context.target, std::move(points));
    const Eigen::Map<const Eigen::MatrixXd> at(named.data(), dim, dim + 1);
    Eigen::MatrixXd jacobian = (at.rightCols(dim).colwise() - at.col(0)) / nudge;
    for (int j = 0; j < dim; ++j) {
      if (jacobian.col(j).isZero(0)) jacobian(j, j) = 1;  // A whole number.
    }
    const Eigen::VectorXd step = jacobian.partialPivLu().solve(
        Eigen::Map<const Eigen::VectorXd>(values.data(), dim) - at.col(0));
    if (!step.allFinite()) break;
    const double length = step.lpNorm<Eigen::Infinity>();
    if (length < 1e-8) return landscape.natural_of(point);
    for (int j = 0; j < dim; ++j) point[j] += step[j] * std::min(1.0, longest_step / length);
  }
  return {};
}

Track::Track(const Landscape& landscape, const Point& natural, int i) {
  const Target& target = landscape.log.context.target;
  const int dim = landscape.dim();
  const std::vector<double> held = named_values(target, natural);
  const Point start = landscape.unconstrained_of(natural);
  const auto natural_at = [&](int j, double u) {
    return landscape.priors[j].from_unconstrained(u).natural;
  };
  const auto changes_with = [&](int j) {
    Point moved = natural;
    moved[j] = natural_at(j, start[j] + 1e-4);
    std::vector<double> changes = named_values(target, moved);
    for (int k = 0; k < dim; ++k) changes[k] -= held[k];
    return changes;
  };

  struct Moved {
    int index;
    double own_change;
    i64 reach;  // How many parameters its coordinate moves.
  };
  std::vector<Moved> moved;
  const std::vector<double> dragged = changes_with(i);
  for (int j = 0; j < dim; ++j) {
    if (j == i || dragged[j] == 0 || landscape.priors[j].periodic) continue;
    if (moved.size() == most_followers) return;
    const std::vector<double> changes = changes_with(j);
    if (changes[j] != 0) moved.push_back({j, changes[j], dim - std::ranges::count(changes, 0.0)});
  }
  // In a triangular transform, this order leaves each solved one alone.
  std::ranges::stable_sort(moved, std::greater(), &Moved::reach);

  std::vector<double> nodes;
  for (int k = 0; k <= intervals; ++k) {
    append(nodes, natural);
    nodes[k * dim + i] =
        landscape.priors[i].from_unit(std::clamp(1.0 * k / intervals, 1e-9, 1 - 1e-9));
  }
  for (const Moved& each : moved) {
    // Bisection. Where the parameter cannot keep its value, it ends as near as it can.
    const int j = each.index;
    std::vector<double> places(intervals + 1, start[j]);
    Follower follower = {j, std::vector<double>(intervals + 1)};
    for (double step = 8; step > 2e-7; step /= 2) {
      const std::vector<double> values = named_values(target, nodes);
      for (int k = 0; k <= intervals; ++k) {
        places[k] += (values[k * dim + j] - held[j]) * each.own_change > 0 ? -step : step;
        follower.values[k] = nodes[k * dim + j] = natural_at(j, places[k]);
      }
    }
    followers_.push_back(std::move(follower));
  }
}

void Track::follow(double quantile, double* point) const {
  const int k = std::min(intervals - 1, static_cast<int>(quantile * intervals));
  for (const auto& [index, values] : followers_)
    point[index] = std::lerp(values[k], values[k + 1], quantile * intervals - k);
}

}  // namespace tercet::search
