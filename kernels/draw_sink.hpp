#pragma once

#include "kernels/portable.hpp"

namespace tercet {

// What a draw may carry after its parameters: nothing, the first of these, or for NUTS all.
enum Trait : int {
  trait_log_like,
  trait_energy,
  trait_acceptance,
  trait_steps,  // Negative if the trajectory diverged.
  trait_count
};

// Where chains write their draws, as parameter values.
struct DrawSink {
  double* values = nullptr;  // [parameter][chain][draw], from this launch's first draw; or null.
  i64 chain_stride = 0;
  i64 parameter_stride = 0;
  int traits = 0;  // Trait k is written as parameter dim + k.

  TERCET_HD void write(int parameter, int chain, i64 draw, double value) const {
    values[parameter * parameter_stride + chain * chain_stride + draw] = value;
  }
};

}  // namespace tercet
