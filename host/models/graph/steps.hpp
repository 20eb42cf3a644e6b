// The interpreter's instructions. Each works on a tile of rows, and on up to four batches of lanes.
#pragma once

#include "host/cpu/model_batch.hpp"
#include "host/models/graph/program.hpp"

namespace tercet::graph {

// The same for any number of points, since it sets the order of sums.
inline constexpr int tile_rows = 16;
inline constexpr int widths[] = {1, 2, 4};

// The slots and then the registers, each as [row][batch of lanes].
struct Frame {
  Lanes* memory;
  const double* constants;
  const int* indices;
};

struct Step {
  using Run = void (*)(const Step&, const Frame&, int first_row, int rows);

  // An operand at row r of a tile is at offset + first_row * advance + r * stride.
  struct Address {
    int offset;
    int stride;
    int advance;
  };

  Run run;
  Address out;
  Address in[3];
  int length;
  int shift;
  double scale;
};

// The loop's registers follow the pass's `slots`.
Step step_for(const Instruction& instruction, int rows, int slots, int width);

}  // namespace tercet::graph
