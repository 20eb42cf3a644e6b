#include "host/models/graph/regions.hpp"

#include <algorithm>
#include <numeric>

#include "host/models/graph/derivatives.hpp"

namespace tercet::graph {
namespace {

// A tree of additions with fewer leaves is part of one row.
constexpr int long_sum = 24;

// The arguments in which a node is linear.
std::span<const int> summands(const Graph& graph, int id) {
  const auto& [op, fields] = graph[id];
  if (op == Op::multiply && graph.is_constant(fields[1])) return graph.arguments(id).first(1);
  const bool is_linear = op == Op::add || op == Op::subtract || op == Op::negate || op == Op::sum;
  return is_linear ? graph.arguments(id) : std::span<const int>();
}

double coefficient_of(const Graph& graph, int id, std::size_t which) {
  const auto& [op, fields] = graph[id];
  if (op == Op::multiply) return graph.value_of(fields[1]);
  return op == Op::negate || (op == Op::subtract && which == 1) ? -1 : 1;
}

}  // namespace

Regions::Regions(const Graph& graph, int top, int differentiated, double least_separate)
    : owners(graph.size(), unused), flows(graph.size()), graph_(graph) {
  count_uses(top);
  trace_flows(differentiated);
  std::unordered_map<int, double> entries;  // Of the matrices that multiply each vector.
  for (int id = 0; id <= top && least_separate < infinity(); ++id) {
    if (uses_[id] > 0 && graph[id].op == Op::product_row)
      entries[graph[id].fields[0]] += static_cast<double>(graph.numbers(id).size());
  }
  owners[top] = shared;
  for (int id = top; id >= 0; --id) {
    const auto& [op, fields] = graph[id];
    if (owners[id] == unused || op == Op::input || op == Op::constant) continue;
    if (op == Op::vector || is_long_sum(id)) {
      collect(id);
      continue;
    }
    if (owners[id] == shared || (op == Op::product_row && entries[fields[0]] >= least_separate)) {
      owners[id] = static_cast<int>(all.size());
      all.push_back({id});
    }
    for (const int argument : graph.arguments(id))
      use(argument, is_elementwise(op) ? owners[id] : shared);
  }
  list_members();
}

void Regions::count_uses(int top) {
  uses_.resize(graph_.size());
  uses_[top] = 1;
  for (int id = top; id >= 0; --id) {
    if (uses_[id] == 0) continue;
    for (const int argument : graph_.arguments(id)) uses_[argument] = uses_[argument] == 0 ? 1 : 2;
  }
  leaves_.resize(graph_.size());
  for (int id = 0; id <= top; ++id) {
    if (uses_[id] == 0) continue;
    int count = graph_[id].op == Op::sum ? long_sum : 0;
    for (const int each : summands(graph_, id)) count += uses_[each] == 1 ? leaves_[each] : 1;
    leaves_[id] = std::clamp(count, 1, long_sum);
  }
}

void Regions::trace_flows(int differentiated) {
  const auto smooth_arguments = [&](int id) {
    const Op op = graph_[id].op;
    return is_stepwise(op) ? std::span<const int>()
                           : graph_.arguments(id).subspan(op == Op::select ? 1 : 0);
  };
  for (int id = 0; id <= differentiated; ++id) {
    flows[id].varies =
        uses_[id] > 0 &&
        (graph_[id].op == Op::input ||
         std::ranges::any_of(smooth_arguments(id), [&](int each) { return flows[each].varies; }));
  }
  if (differentiated >= 0) flows[differentiated].matters = true;
  for (int id = differentiated; id >= 0; --id) {
    if (!flows[id].matters) continue;
    for (const int argument : smooth_arguments(id)) {
      flows[argument].matters = true;
      flows[argument].may_vanish |= flows[id].may_vanish || passes_over_values(graph_[id].op);
    }
  }
}

bool Regions::is_long_sum(int node) const { return leaves_[node] >= long_sum; }

void Regions::use(int node, int region) {
  if (graph_[node].op == Op::input || graph_[node].op == Op::constant) return;
  owners[node] = owners[node] == unused || owners[node] == region ? region : shared;
}

void Regions::collect(int collector) {
  owners[collector] = collects;
  const auto add_term = [&](int node, int position, double coefficient) {
    use(node, static_cast<int>(all.size()));
    all.push_back({node, collector, position, coefficient});
  };
  if (graph_[collector].op == Op::vector) {
    for (int position = 0; const int node : graph_.arguments(collector))
      add_term(node, position++, 1);
    return;
  }
  for (std::vector<std::pair<int, double>> open = {{collector, 1}}; !open.empty();) {
    const auto [id, factor] = open.back();
    open.pop_back();
    for (std::size_t which = 0; const int node : summands(graph_, id)) {
      const double coefficient = factor * coefficient_of(graph_, id, which++);
      if (uses_[node] == 1 && is_long_sum(node)) {
        open.emplace_back(node, coefficient);
      } else {
        add_term(node, 0, coefficient);
      }
    }
  }
}

void Regions::list_members() {
  starts_.assign(all.size() + 2, 0);
  for (const int owner : owners) {
    if (owner >= 0) ++starts_[owner + 2];
  }
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  members_.resize(starts_.back());
  for (int id = 0; id < graph_.size(); ++id) {
    if (owners[id] >= 0) members_[starts_[owners[id] + 1]++] = id;
  }
}

}  // namespace tercet::graph
