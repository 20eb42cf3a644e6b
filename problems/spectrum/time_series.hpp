#pragma once

#include <vector>

#include "kernels/prior.hpp"

namespace tercet {

// The sinusoid's data as its model reads them: see problems/sinusoid/model.hpp.
struct TimeSeries {
  std::vector<double> t;          // From the middle of the span.
  std::vector<double> y;          // Less `level`.
  std::vector<double> variances;  // With the jitter, if that is fixed.
  double span;
  double level;
  int harmonics;
  std::vector<Prior> coefficients;  // Of the amplitudes and then the offset, free or fixed.
};

}  // namespace tercet
