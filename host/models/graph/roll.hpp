// Rolls regions of the same shape into loops. The rest becomes straight code, a loop of one row.
#pragma once

#include "host/models/graph/derivatives.hpp"
#include "host/models/graph/program.hpp"

namespace tercet::graph {

// Where an input of a block's body comes from. The instruction lacks its `out`, and a copy need
// not run.
struct Source {
  Instruction load;
  bool varies = false;
};

// The instruction lacks its first operand, which is the node. A copy stores it.
struct Sink {
  Instruction write;
  int node;
  int position;  // It runs before the body's nodes from this one on.
  bool has_adjoint = false;
  bool may_vanish = false;
};

struct Block {
  int rows;
  // Its terms add up to the differentiated value, so that their adjoints are known at once.
  bool is_final = false;
  Graph body = {};
  std::vector<Source> sources = {};
  std::vector<Sink> sinks = {};

  int read(const Source& source) {
    sources.push_back(source);
    return body.input();
  }
};

struct Rolled {
  std::vector<Block> blocks;
  int differentiated_slot;
};

// It fills in all of the program but its passes. See Regions for the arguments.
Rolled roll(const Graph& graph, int top, int differentiated, double least_separate,
            Program& program);

inline Source source_at(Operand operand, bool varies, int shift = 0) {
  if (operand.place == Place::index) return {{Op::gather, {}, {operand}, 0, shift}, varies};
  operand.offset += shift;
  return {{Op::copy, {}, {operand}}, varies};
}

inline Instruction addition_to(Operand operand, int shift = 0) {
  if (operand.place == Place::index) return {Op::accumulate, operand, {}, 0, shift};
  operand.offset += shift;
  return {Op::accumulate, operand};
}

}  // namespace tercet::graph
