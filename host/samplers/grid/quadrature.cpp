#include "host/samplers/grid/quadrature.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "kernels/reductions/conditional.hpp"

namespace tercet {
namespace {

constexpr i64 cells_per_batch = 1 << 12;

double share_outside(const Prior& prior, double mean, double sd) {
  const auto tail = [](double sds) { return sds > 9 ? 0 : normal_cdf(-sds); };
  return tail((mean - prior.low) / sd) + tail((prior.high - mean) / sd);
}

void require_within_reach(const Parameter& parameter, std::span<const double> values,
                          std::span<const double> weights) {
  const Interval inner = value_range(parameter.prior, grid_reach(parameter) - 1);
  double beyond = 0;
  for (std::size_t k = 0; k < values.size(); ++k) {
    if (values[k] < inner.low || values[k] > inner.high) beyond += weights[k];
  }
  if (beyond > 1e-6) {
    throw GridRefusal(fmt::format("the data pull {} more than {} sd into the tail of its prior",
                                  parameter.name, grid_reach(parameter) - 1));
  }
}

}  // namespace

Quadrature evaluate_nodes(RunContext& context, const Mesh& mesh) {
  const Target& target = context.target;
  const std::vector<int> axes = target.axes(Space::collapsed);
  const auto dim = static_cast<int>(axes.size());
  const auto linear_count = static_cast<int>(target.linear.size());
  const int per_cell = GridCell::node_count(dim);
  const i64 in_cells = std::ssize(mesh.cells) * per_cell;
  const i64 count = in_cells + std::ssize(mesh.floor.nodes);
  if (count * (2 * target.dim() + 2) > max_stored_values) {
    throw GridRefusal("the posterior fills more grid nodes than can be stored");
  }

  Quadrature result = {Draws(target.dim(), 1, count), {}, std::vector<double>(count)};
  Buffer<double> weights(host_device(), count);
  result.variances.resize(target.dim());
  std::vector<double> cut_by_parameter(target.dim());
  std::vector<double> work(linear_count);
  for (i64 first = 0, batch = 0; first < count; first += batch) {
    if (first > 0) require_within_limits(context);
    batch = per_cell * std::min(cells_per_batch, context.calls_per_launch() / per_cell);
    Evaluations at =
        context.allocate_points(Space::collapsed, static_cast<int>(std::min(batch, count - first)));
    std::vector<double> log_volumes(at.count);
    for (int k = 0; k < at.count; ++k) {
      if (first + k < in_cells) {
        const GridCell& cell = mesh.cells[(first + k) / per_cell];
        cell.locate(k % per_cell, at.point(k), dim);
        log_volumes[k] = cell.log_volume;
      } else {
        const Floor::Node& node = mesh.floor.nodes[first + k - in_cells];
        std::copy_n(node.point, dim, at.point(k));
        log_volumes[k] = node.log_volume;
      }
    }
    mesh.evaluate(context, at);

    for (int k = 0; k < at.count; ++k) {
      const i64 node = first + k;
      const double weight = weights.data()[node] =
          (node < in_cells ? GridCell::weight(k % per_cell, dim) : 1) *
          std::exp(at.log_density(k) + log_volumes[k] - mesh.log_z);
      for (int axis = 0; axis < dim; ++axis) {
        result.nodes.parameter(axes[axis])[node] =
            target.parameters[axes[axis]].prior.value(at.point(k)[axis]);
      }
      const Conditional conditional(at.extras_of(k), linear_count);
      for (int j = 0; j < linear_count; ++j) {
        const int i = target.linear[j];
        if (i < 0) continue;
        const double variance = conditional.variance(j, work.data());
        result.nodes.parameter(i)[node] = conditional.mean(j);
        result.variances[i].push_back(variance);
        const double cut =
            share_outside(target.parameters[i].prior, conditional.mean(j), std::sqrt(variance));
        result.cut[node] = std::min(1.0, result.cut[node] + cut);
        cut_by_parameter[i] += weight * cut;
        const double size = conditional.mean(j) - target.parameters[i].prior.center;
        result.rounding_error += weight * 1e-14 * size * size * conditional.precision(j);
      }
      result.total_cut += weight * result.cut[node];
    }
  }
  result.nodes.set_weights(std::move(weights));
  result.most_cut_parameter =
      static_cast<int>(std::ranges::max_element(cut_by_parameter) - cut_by_parameter.begin());
  for (const int i : axes) {
    require_within_reach(target.parameters[i], result.nodes.parameter(i), result.nodes.weights());
  }
  return result;
}

void require_exact_integral(const Target& target, const Quadrature& quadrature, double most_cut) {
  constexpr double most_rounding_error = 1e-3;
  if (quadrature.total_cut > most_cut) {
    throw GridRefusal(fmt::format(
        "the prior of {} cuts off part of the posterior, so it cannot be integrated out exactly",
        target.parameters[quadrature.most_cut_parameter].name));
  }
  if (quadrature.rounding_error > most_rounding_error) {
    throw GridRefusal(
        "the signal is so strong that rounding spoils the integral over the amplitudes");
  }
}

}  // namespace tercet
