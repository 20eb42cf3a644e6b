#include "host/models/function/jumps.hpp"

#include <algorithm>
#include <array>

namespace tercet {
namespace {

constexpr int line_nodes = 5;
using AtNodes = std::array<double, line_nodes>;
// Uneven, so that no regular staircase looks like a parabola.
constexpr AtNodes node_fractions = {0, 0.2137, 0.4721, 0.7639, 1};

// The two third divided differences, which vanish for a parabola. A unit jump makes them about 1.
std::array<double, 2> third_differences(AtNodes values) {
  for (int order = 1; order <= 3; ++order) {
    for (int k = 0; k + order < line_nodes; ++k)
      values[k] = (values[k + 1] - values[k]) / (node_fractions[k + order] - node_fractions[k]);
  }
  return {values[0] / 12, values[1] / 12};
}

// The interval in which one jump best explains them, and across which the function does change.
int likeliest_interval(const AtNodes& values) {
  const auto [first, second] = third_differences(values);
  std::array<double, line_nodes - 1> scores = {};
  for (int k = 0; k + 1 < line_nodes; ++k) {
    AtNodes step = {};
    std::fill(step.begin() + k + 1, step.end(), 1.0);
    const auto [one, other] = third_differences(step);
    scores[k] = std::min(std::abs(first * one + second * other) / std::hypot(one, other),
                         3 * std::abs(values[k + 1] - values[k]));
  }
  return static_cast<int>(std::ranges::max_element(scores) - scores.begin());
}

}  // namespace

FunctionLine::FunctionLine(const UserFunction& function, std::vector<double> point, int index,
                           const Prior& prior, std::vector<double>& answers)
    : function_(function),
      point_(std::move(point)),
      index_(index),
      prior_(prior),
      is_transformed_(!function.priors.empty() && function.priors[index].empty()),
      answers_(answers) {}

FunctionLine FunctionLine::before_transform() const {
  FunctionLine line = *this;
  line.is_transformed_ = false;
  return line;
}

std::vector<double> FunctionLine::transformed(double coordinate) const {
  std::vector<double> point = point_;
  point[index_] = prior_.value(coordinate);
  if (function_.transform) function_.transform(point);
  return point;
}

void FunctionLine::fill_values(std::span<const double> coordinates,
                               std::span<double> values) const {
  std::vector<double> points;
  for (const double each : coordinates)
    std::ranges::copy(transformed(each), std::back_inserter(points));
  function_.evaluate(points, values, {});
  answers_.insert(answers_.end(), values.begin(), values.end());
}

double FunctionLine::value(double coordinate) const {
  double answer = 0;
  fill_values({&coordinate, 1}, {&answer, 1});
  return answer;
}

double FunctionLine::position(double coordinate) const {
  return is_transformed_ ? transformed(coordinate)[index_] : prior_.value(coordinate);
}

std::optional<double> FunctionLine::coordinate(double wanted) const {
  if (!is_transformed_) {
    const double natural = prior_.natural(wanted);
    return natural > prior_.low && natural < prior_.high ? std::optional(natural) : std::nullopt;
  }
  double low = 1e-12;
  double high = 1 - low;
  const bool starts_below = position(low) < wanted;
  if (starts_below == (position(high) < wanted)) return std::nullopt;
  while (high - low > 1e-15 * high) {
    const double middle = (low + high) / 2;
    ((position(middle) < wanted) == starts_below ? low : high) = middle;
  }
  return high;
}

std::optional<double> FunctionLine::rise_across(double position, double margin) const {
  const std::optional<double> from = coordinate(position - margin);
  const std::optional<double> to = coordinate(position + margin);
  if (!from || !to) return std::nullopt;
  const double rise = value(*to) - value(*from);
  return is_possible(rise) ? std::optional(rise) : std::nullopt;
}

std::optional<FunctionLine::Jump> FunctionLine::find_jump(double low, double high) const {
  constexpr double least_jump = 1e-3;
  constexpr int most_retreats = 3;
  const double finest = std::max(0x1p-44 * (high - low), 0x1p-51 * std::max(-low, high));
  AtNodes values = {value(low), 0, 0, 0, value(high)};
  for (int retreats = 0; high - low > finest;) {
    AtNodes at = {low, 0, 0, 0, high};
    for (int k = 1; k + 1 < line_nodes; ++k) at[k] = low + node_fractions[k] * (high - low);
    fill_values(std::span(at).subspan(1, line_nodes - 2),
                std::span(values).subspan(1, line_nodes - 2));
    auto first = std::ranges::find_if(values, is_possible) - values.begin();
    auto last =
        std::find_if_not(values.begin() + first, values.end(), is_possible) - values.begin() - 1;
    if (last - first == line_nodes - 1) {
      const auto [one, other] = third_differences(values);
      if (std::hypot(one, other) < least_jump) return std::nullopt;
      first = likeliest_interval(values);
      last = first + 1;
    } else if (last <= first || ++retreats > most_retreats) {
      return std::nullopt;
    }
    low = at[first];
    high = at[last];
    values = {values[first], 0, 0, 0, values[last]};
  }
  const double rise = values.back() - values.front();
  if (!is_possible(rise) || std::abs(rise) < least_jump) return std::nullopt;
  return Jump{low, high, rise, values.front()};
}

}  // namespace tercet
