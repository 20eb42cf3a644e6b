#pragma once

#include "host/models/graph/graph.hpp"

namespace tercet::graph {

// The slope of the result by a node.
struct Adjoint {
  int node = -1;  // For none.
  // It is 0 on the side that a select does not take, where the node's own slopes may be NaN.
  bool may_vanish = false;
};

constexpr bool passes_over_values(Op op) {
  return op == Op::select || op == Op::minimum || op == Op::maximum || op == Op::multiply_nonzero;
}

// What an element-wise node adds to the adjoint of its argument number `which`.
Adjoint pull_back(Graph& graph, int id, int which, Adjoint adjoint);

}  // namespace tercet::graph
