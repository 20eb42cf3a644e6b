// The values of a growing graph's nodes at a few points. From them a front end learns how often a
// loop must run, and how fine an integral's steps must be.
#pragma once

#include "host/models/graph/graph.hpp"

namespace tercet::graph {

class Probes {
 public:
  // The points are [point][input]. The graph must outlive this.
  Probes(const Graph& graph, std::span<const double> points);

  int count() const { return count_; }
  // One for each point, until the next call. Throws TooLarge.
  std::span<const double> values(int id);

 private:
  void evaluate(int id);
  const double* known(int id) const { return &values_[i64{places_[id]} * count_]; }

  const Graph& graph_;
  std::vector<double> points_;
  int count_;
  std::vector<int> places_;
  std::vector<double> values_;
};

}  // namespace tercet::graph
