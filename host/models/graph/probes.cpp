#include "host/models/graph/probes.hpp"

#include <algorithm>

namespace tercet::graph {

Probes::Probes(const Graph& graph, std::span<const double> points)
    : graph_(graph),
      points_(points.begin(), points.end()),
      count_(static_cast<int>(points.size()) / graph.inputs()) {}

std::span<const double> Probes::values(int id) {
  places_.resize(graph_.size(), -1);
  for (std::vector<int> open = {id}; !open.empty();) {
    const int next = open.back();
    const std::size_t before = open.size();
    if (places_[next] < 0) {
      std::ranges::copy_if(graph_.arguments(next), std::back_inserter(open),
                           [&](int argument) { return places_[argument] < 0; });
    }
    if (open.size() > before) continue;
    if (places_[next] < 0) evaluate(next);
    open.pop_back();
  }
  return {known(id), static_cast<std::size_t>(count_)};
}

void Probes::evaluate(int id) {
  if (values_.size() > 4 * Graph::most_size) throw TooLarge();
  places_[id] = static_cast<int>(values_.size() / count_);
  values_.resize(values_.size() + count_);
  double* out = &values_[values_.size() - count_];
  const auto& [op, fields] = graph_[id];
  const std::span<const int> arguments = graph_.arguments(id);
  const auto fill = [&](const auto& at) {
    for (int k = 0; k < count_; ++k) out[k] += at(k);
  };
  if (op == Op::constant) {
    fill([&](int /*k*/) { return graph_.value_of(id); });
  } else if (op == Op::input) {
    fill([&, number = fields[0]](int k) { return points_[k * graph_.inputs() + number]; });
  } else if (op == Op::look_up || op == Op::search) {
    fill([&, read = op == Op::search ? search : look_up, length = fields[2]](int k) {
      return read(graph_.numbers(id).data(), length, known(arguments[0])[k]);
    });
  } else if (op == Op::sum) {
    for (const int term : arguments) fill([&](int k) { return known(term)[k]; });
  } else if (op == Op::dot) {
    for (int n = 0, length = fields[1]; n < length; ++n)
      fill([&](int k) { return known(arguments[n])[k] * known(arguments[length + n])[k]; });
  } else if (op == Op::product_row) {
    const double* entry = graph_.numbers(id).data();
    for (const int factor : graph_.arguments(fields[0]))
      fill([&, weight = *entry++](int k) { return weight * known(factor)[k]; });
  } else if (op != Op::vector) {
    const auto argument = [&](std::size_t n) { return known(arguments[n % arguments.size()]); };
    compute_each(op, count_, argument(0), argument(1), argument(2), out);
  }
}

}  // namespace tercet::graph
