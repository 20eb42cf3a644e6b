#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <stdexcept>
#include <tuple>
#include <utility>

#include "host/diagnostics/modes.hpp"
#include "host/diagnostics/valley.hpp"

namespace tercet {
namespace {

using diagnostics::Axis;
using Rows = std::vector<std::size_t>;

// The sample of a part shrinks between these sizes as dimension grows.
constexpr std::size_t largest_sample = 16384;
constexpr std::size_t smallest_sample = 4096;
constexpr std::size_t values_per_sample = std::size_t{1} << 20;

// No sampled point stands for less of the total weight, so negligible bumps are not modes.
constexpr double finest_share = 1e-6;

struct Cut {
  Axis axis;  // Empty when there is no valley.
  diagnostics::Valley valley{.position = 0, .strength = 1};
};

Rows all_rows(const PointCloud& points) {
  Rows rows(points.size());
  std::iota(rows.begin(), rows.end(), 0);
  return rows;
}

double total_weight(const PointCloud& points, const Rows& rows) {
  double total = 0;
  for (const std::size_t row : rows) total += points.weight(row);
  return total;
}

std::vector<double> project(const PointCloud& points, const Rows& rows, const Axis& axis) {
  std::vector<double> coordinates(rows.size());
  for (const auto [parameter, origin, slope] : axis) {
    const std::span<const double> column = points.parameters[parameter];
    for (std::size_t i = 0; i < rows.size(); ++i)
      coordinates[i] += slope * (column[rows[i]] - origin);
  }
  return coordinates;
}

// The rows below the threshold and the rest, each in its original order.
std::pair<Rows, Rows> divide(const PointCloud& points, Rows rows, const Axis& axis,
                             double threshold) {
  const std::vector<double> coordinates = project(points, rows, axis);
  Rows above(rows.size());
  std::size_t kept = 0;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    above[i - kept] = rows[kept] = rows[i];  // Writing both avoids an unpredictable branch.
    kept += coordinates[i] < threshold ? 1 : 0;
  }
  above.resize(rows.size() - kept);
  above.shrink_to_fit();
  rows.resize(kept);
  rows.shrink_to_fit();
  return {std::move(rows), std::move(above)};
}

bool same_point(const PointCloud& points, std::size_t a, std::size_t b) {
  return std::all_of(points.parameters.begin(), points.parameters.end(),
                     [&](std::span<const double> column) { return column[a] == column[b]; });
}

// One point from each stratum of weight, without immediate repeats. The place within a stratum
// follows the golden ratio, so that it cannot fall in step with a pattern in the rows.
Rows sample_rows(const PointCloud& points, const Rows& rows, double finest_weight) {
  const std::size_t strata =
      std::clamp(values_per_sample / points.parameters.size(), smallest_sample, largest_sample);
  const double stratum =
      std::max(total_weight(points, rows) / static_cast<double>(strata), finest_weight);
  if (!(stratum > 0 && std::isfinite(stratum))) return {};
  const auto target = [](std::size_t k) {
    const double turns = static_cast<double>(k) * std::numbers::phi;
    return static_cast<double>(k) + (turns - std::floor(turns));
  };
  Rows sample;
  std::size_t k = 0;
  double next = 0;
  double reached = 0;
  for (const std::size_t row : rows) {
    reached += points.weight(row);
    if (reached <= next) continue;
    while (reached > next) next = target(++k) * stratum;
    if (sample.empty() || !same_point(points, sample.back(), row)) sample.push_back(row);
  }
  return sample;
}

Cut best_cut(const PointCloud& points, const Rows& sample) {
  Cut best;
  if (sample.size() < 2 * diagnostics::smallest_side) return best;
  const auto survey = [&](const Axis& axis) {
    const diagnostics::LineSurvey line = diagnostics::survey_line(project(points, sample, axis));
    if (line.deepest.strength > best.valley.strength) best = {axis, line.deepest};
    return line.distinct_values;
  };

  // Seen at a slant, the rows of a grid would pass for modes.
  std::vector<std::size_t> continuous;
  for (std::size_t parameter = 0; parameter < points.parameters.size(); ++parameter) {
    if (4 * survey({{.parameter = parameter}}) > sample.size()) continuous.push_back(parameter);
  }
  // A marginal valley along one parameter may be the shadow of a clean one at a slant.
  constexpr double clean_strength = 10;
  if (best.valley.strength < clean_strength && continuous.size() > 1) {
    for (const Axis& axis : diagnostics::principal_axes(points.parameters, continuous, sample)) {
      survey(axis);
    }
  }
  return best;
}

}  // namespace

std::size_t PointCloud::size() const {
  const std::size_t count = parameters.empty() ? weights.size() : parameters.front().size();
  const auto fits = [&](std::span<const double> column) { return column.size() == count; };
  if (!std::all_of(parameters.begin(), parameters.end(), fits) ||
      !(weights.empty() || fits(weights))) {
    throw std::invalid_argument("parameters and weights differ in their number of points");
  }
  return count;
}

ModePartition::ModePartition(const PointCloud& draws) : dimension_(draws.parameters.size()) {
  std::vector<Rows> parts;  // One for each node.
  parts.push_back(all_rows(draws));
  const double finest_weight = finest_share * total_weight(draws, parts.front());
  for (std::size_t node = 0; node < parts.size(); ++node) {
    Rows rows = std::move(parts[node]);
    Cut cut = dimension_ > 0 ? best_cut(draws, sample_rows(draws, rows, finest_weight)) : Cut{};
    if (cut.axis.empty()) {
      nodes_.push_back({.axis = {}, .mode = size_++});
      continue;
    }
    auto [below, above] = divide(draws, std::move(rows), cut.axis, cut.valley.position);
    nodes_.push_back(
        {.axis = std::move(cut.axis), .threshold = cut.valley.position, .below = parts.size()});
    parts.push_back(std::move(below));
    parts.push_back(std::move(above));
  }
}

int ModePartition::size() const { return size_; }

std::vector<int> ModePartition::label(const PointCloud& points) const {
  if (points.parameters.size() != dimension_) {
    throw std::invalid_argument("the points and the partition differ in dimension");
  }
  std::vector<int> labels(points.size());
  if (size_ == 1) return labels;
  std::vector<Rows> parts(nodes_.size());
  parts.front() = all_rows(points);
  for (std::size_t index = 0; index < nodes_.size(); ++index) {
    const Node& node = nodes_[index];
    Rows rows = std::move(parts[index]);
    if (node.axis.empty()) {
      for (const std::size_t row : rows) labels[row] = node.mode;
    } else {
      std::tie(parts[node.below], parts[node.below + 1]) =
          divide(points, std::move(rows), node.axis, node.threshold);
    }
  }
  return labels;
}

}  // namespace tercet
