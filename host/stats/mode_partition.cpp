#include <algorithm>
#include <cmath>
#include <numbers>
#include <stdexcept>
#include <utility>

#include "host/stats/modes.hpp"
#include "host/stats/strata.hpp"
#include "host/stats/valley.hpp"
#include "kernels/reductions/labels.hpp"

namespace tercet {
namespace {

using diagnostics::Axis;
using Rows = std::vector<std::size_t>;

// The sample of a part shrinks between these sizes as dimension grows.
constexpr std::size_t largest_sample = 16384;
constexpr std::size_t smallest_sample = 4096;
constexpr std::size_t values_per_sample = std::size_t{1} << 20;

// No sampled point stands for less of the total weight, so negligible peaks are not modes.
constexpr double finest_share = 1e-6;

struct Cut {
  Axis axis;  // Empty when there is no valley.
  diagnostics::Valley valley{.position = 0, .strength = 1};
};

std::vector<double> project(const PointCloud& points, const Rows& rows, const Axis& axis) {
  std::vector<double> coordinates(rows.size());
  for (const auto [parameter, origin, slope] : axis) {
    const std::span<const double> column = points.parameters[parameter];
    for (std::size_t i = 0; i < rows.size(); ++i)
      coordinates[i] += slope * (column[rows[i]] - origin);
  }
  return coordinates;
}

bool same_point(const PointCloud& points, std::size_t a, std::size_t b) {
  return std::all_of(points.parameters.begin(), points.parameters.end(),
                     [&](std::span<const double> column) { return column[a] == column[b]; });
}

Cut best_cut(const PointCloud& points, const Rows& sample) {
  Cut best;
  if (sample.size() < 2 * diagnostics::smallest_side) return best;
  const auto try_axis = [&](const Axis& axis) {
    const diagnostics::LineProfile line = diagnostics::profile_line(project(points, sample, axis));
    if (line.deepest.strength > best.valley.strength) best = {axis, line.deepest};
    return line.distinct_values;
  };

  // Seen at a slant, the rows of a grid would pass for modes.
  std::vector<std::size_t> continuous;
  for (std::size_t parameter = 0; parameter < points.parameters.size(); ++parameter) {
    if (4 * try_axis({{.parameter = parameter}}) > sample.size()) continuous.push_back(parameter);
  }
  // A marginal valley along one parameter may be the shadow of a clean one at a slant.
  constexpr double clean_strength = 10;
  if (best.valley.strength < clean_strength && continuous.size() > 1) {
    for (const Axis& axis : diagnostics::principal_axes(points.parameters, continuous, sample)) {
      try_axis(axis);
    }
  }
  return best;
}

// Of a sample with one point from each stratum of weight, without immediate repeats. The place
// within a stratum follows the golden ratio, so that it cannot fall in step with a pattern in the
// rows.
Cut best_cut_of_part(const PointCloud& points, const Strata& part, double most_strata) {
  const std::size_t dim = points.parameters.size();
  if (dim == 0 || !(most_strata >= 2 * diagnostics::smallest_side)) return {};
  const auto strata = static_cast<std::size_t>(std::min<double>(
      most_strata, std::clamp(values_per_sample / dim, smallest_sample, largest_sample)));
  const std::vector<double> values =
      points.fetch(list_of(part.pick(static_cast<i64>(strata), 0, std::numbers::phi)));
  PointCloud sample;
  for (std::size_t i = 0; i < dim; ++i) sample.parameters.emplace_back(&values[i * strata], strata);
  Rows distinct = {0};
  for (std::size_t k = 1; k < strata; ++k) {
    if (!same_point(sample, k - 1, k)) distinct.push_back(k);
  }
  return best_cut(sample, distinct);
}

}  // namespace

ModePartition::ModePartition(const PointCloud& draws) : dimension_(draws.parameters.size()) {
  std::vector<RowList> parts = {draws.all_rows()};  // One for each node.
  std::vector<RowGroups> divisions;
  double finest_weight = 0;
  for (std::size_t node = 0; node < parts.size(); ++node) {
    const RowList rows = parts[node];
    const Strata part(*draws.device, draws.weight_list(), rows);
    const double weight = part.total();
    if (node == 0) finest_weight = std::max(finest_share * weight, draws.weights.empty() ? 1. : 0.);
    Cut cut = best_cut_of_part(draws, part, weight / finest_weight);
    if (cut.axis.empty()) {
      nodes_.push_back({.axis = {}, .next = size_++});
      continue;
    }
    const std::vector<Node> sides = {
        {cut.axis, cut.valley.position, 1}, {.axis = {}, .next = 0}, {.axis = {}, .next = 1}};
    const RowGroups& division = divisions.emplace_back(label_rows(sides, draws, rows), rows);
    nodes_.push_back({std::move(cut.axis), cut.valley.position, static_cast<int>(parts.size())});
    parts.push_back(division[0]);
    parts.push_back(division[1]);
  }
}

int ModePartition::size() const { return size_; }

Labels ModePartition::label(const PointCloud& points) const {
  if (points.parameters.size() != dimension_) {
    throw std::invalid_argument("the points and the partition differ in dimension");
  }
  return size_ == 1 ? single_label(points) : label_rows(nodes_, points, points.all_rows());
}

Labels ModePartition::label_rows(std::span<const Node> tree, const PointCloud& points,
                                 RowList rows) {
  std::vector<CutNode> nodes;
  std::vector<CutTerm> terms;
  for (const Node& node : tree) {
    const auto first = static_cast<int>(terms.size());
    for (const auto [parameter, origin, slope] : node.axis)
      terms.push_back({points.parameters[parameter].data(), origin, slope});
    nodes.push_back({first, static_cast<int>(terms.size()), node.threshold, node.next});
  }
  Device& device = *points.device;
  Mirror<const CutNode> sent_nodes(device, nodes);
  Mirror<const CutTerm> sent_terms(device, terms);
  Labels labels = {Buffer<int>(device, rows.count), static_cast<int>(tree.size() + 1) / 2};
  device.for_each(rows.count,
                  LabelByCuts{sent_nodes.data(), sent_terms.data(), rows, labels.values.data()});
  return labels;
}

}  // namespace tercet
