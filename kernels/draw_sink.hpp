#pragma once

#include "kernels/portable.hpp"

namespace tercet {

// Where chains write their draws, as parameter values.
struct DrawSink {
  double* values = nullptr;  // [parameter][chain][draw], from this launch's first draw; or null.
  i64 chain_stride = 0;
  i64 parameter_stride = 0;

  TERCET_HD void write(int parameter, int chain, i64 draw, double value) const {
    values[parameter * parameter_stride + chain * chain_stride + draw] = value;
  }
};

}  // namespace tercet
