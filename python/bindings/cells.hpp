// Python sees a node of the graph as a *cell*: a double that is either a constant, or a NaN with
// the node's number in its payload. So NumPy itself can slice, join and assign arrays of nodes.
#pragma once

#include "host/models/graph/graph.hpp"

namespace tercet::python {

inline constexpr u64 node_tag = 0x7ffc'7e2c;

inline bool is_node(double cell) { return std::bit_cast<u64>(cell) >> 32 == node_tag; }

inline int node_of(graph::Graph& graph, double cell) {
  if (!is_node(cell)) return graph.constant(cell);
  const auto id = static_cast<u32>(std::bit_cast<u64>(cell));
  if (id >= static_cast<u32>(graph.size())) throw std::out_of_range("a cell is of another graph");
  return static_cast<int>(id);
}

inline double cell_of(const graph::Graph& graph, int id) {
  return graph.is_constant(id) ? graph.value_of(id) : std::bit_cast<double>(node_tag << 32 | id);
}

inline double apply_to_cells(graph::Graph& graph, int code, double a, double b, double c) {
  const int arity = graph::arity_of(graph::Op(code));
  const int first = node_of(graph, a);
  const int second = arity > 1 ? node_of(graph, b) : -1;
  return cell_of(graph,
                 graph.apply(graph::Op(code), first, second, arity > 2 ? node_of(graph, c) : -1));
}

}  // namespace tercet::python
