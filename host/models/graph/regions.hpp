// Cuts a graph into regions, each with one value that others use. Rows of data then show as regions
// of the same shape.
#pragma once

#include "host/models/graph/graph.hpp"

namespace tercet::graph {

// A node that several regions use, or a term of a sum or vector, with all that only it uses.
struct Region {
  int node;
  int collector = -1;  // Of a term.
  int position = 0;    // In a vector.
  double coefficient = 1;
};

// Of a node, for the gradient.
struct Flow {
  bool varies = false;      // It has a slope by some input.
  bool matters = false;     // The result has a slope by it.
  bool may_vanish = false;  // As in Adjoint.
};

class Regions {
 public:
  // `top` is the vector of outputs, and `differentiated` one of them, or -1.
  Regions(const Graph& graph, int top, int differentiated, double least_separate);

  // Its own nodes, in order. A term that others use too has none.
  std::span<const int> members(int region) const {
    return std::span(members_).subspan(starts_[region], starts_[region + 1] - starts_[region]);
  }
  bool is_collector(int node) const { return owners[node] == collects; }

  // A vector, a sum, or a long chain of additions. Its terms add themselves to its slots.
  static constexpr int collects = -3;

  std::vector<Region> all;  // Each comes before those that it uses.
  std::vector<int> owners;  // Of each node: a region, `collects`, or another negative number.
  std::vector<Flow> flows;

 private:
  static constexpr int unused = -1;
  static constexpr int shared = -2;

  void count_uses(int top);
  void trace_flows(int differentiated);
  bool is_long_sum(int node) const;
  void collect(int collector);
  void use(int node, int region);
  void list_members();

  const Graph& graph_;
  std::vector<unsigned char> uses_;    // 0, 1, or 2 for more.
  std::vector<unsigned char> leaves_;  // Of the tree of additions under a node, up to a limit.
  std::vector<int> members_;
  std::vector<int> starts_;
};

}  // namespace tercet::graph
