// What an ensemble's warm-up needs of all its walkers. See kernels/ensemble.hpp for the arrays.
#pragma once

#include "kernels/reductions/reduce.hpp"

namespace tercet {

struct AcceptedMoves : Sums<1> {
  const i64* accepted;

  TERCET_HD Terms operator()(i64 /*row*/, i64 worker) const { return {1.0 * accepted[worker]}; }
};

struct SwapChances : Sums<1> {
  const double* swaps;
  int rungs;

  TERCET_HD Terms operator()(i64 rung, i64 worker) const { return {swaps[worker * rungs + rung]}; }
};

// Fills a new ladder from an old one. An index is one number of one state.
struct MoveRungs {
  const double* from;
  double* to;
  const int* sources;  // [new rung]: the old rung, or -1 to leave the new one as it is.
  int old_rungs;
  int new_rungs;
  int state_size;

  TERCET_HD void operator()(i64 index) const {
    const i64 state = index / state_size;
    const int source = sources[state % new_rungs];
    if (source < 0) return;
    to[index] = from[(state / new_rungs * old_rungs + source) * state_size + index % state_size];
  }
};

}  // namespace tercet
