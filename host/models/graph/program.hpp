// A graph as loops over rows, which the CPU interprets and from which a GPU's kernels are made.
//
// Each point has its own slots. They hold the inputs, then the sums, then the other values that
// pass between loops. For a gradient, an adjoint for each of those follows.
#pragma once

#include "host/models/graph/graph.hpp"

namespace tercet::graph {

enum class Place : unsigned char {
  none,
  local,     // A register of the loop.
  slot,      // Number offset + row * stride.
  constant,  // That entry of the constants.
  index,     // The slot that that entry of the indices names.
};

struct Operand {
  Place place = Place::none;
  int offset = 0;
  int stride = 0;

  bool operator==(const Operand&) const = default;
};

// An element-wise operation, out = op(a, b, c), or:
//   look_up, search   of a in the `length` constants at b;
//   gather            out = a, which is an index, moved by `shift`;
//   accumulate        out += scale a b, where out may be an index, moved by `shift`;
//   product_row       out = the `length` constants at a times the slots at b;
//   product_back      the slots at out += a times the `length` constants at b;
//   dot               out = the sum of products of the 2 `length` indices at a;
//   dot_back          adds a times the dot's slopes, for the indices at b, to their adjoints.
struct Instruction {
  Op op;
  Operand out = {};
  std::array<Operand, 3> in = {};
  int length = 0;
  int shift = 0;
  double scale = 1;
};

// Its rows are independent, but for what they add up.
struct Loop {
  int rows;
  int registers = 0;
  std::vector<Instruction> body = {};
};

struct Pass {
  std::vector<Loop> loops;
  int slots = 0;
  double cost = 0;  // As in TERCET_OPERATIONS.
};

struct Program {
  int inputs = 0;
  int sums_end = 0;  // The slots from the inputs up to here start as 0, and so do the adjoints.
  int adjoints = 0;  // From a slot to its adjoint.
  int first_output = 0;
  int outputs = 0;
  std::vector<double> constants;
  std::vector<int> indices;
  Pass value;
  Pass gradient;
};

// With no gradient.
Program compile_outputs(Graph& graph, std::span<const int> outputs);

// The outputs are the result, and the value that is differentiated, which guards such as "-inf
// outside these bounds" may replace. A matrix with at least `least_separate` entries multiplies in
// a loop of its own.
Program compile_likelihood(Graph& graph, int result, double least_separate = infinity());

}  // namespace tercet::graph
