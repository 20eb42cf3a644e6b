#pragma once

#include <vector>

#include "host/samplers/verdict.hpp"

namespace tercet {

// A weighted sample in the unit cube, and the evidence that it gives.
struct WeightedPoints {
  std::vector<double> points;   // [point][dim]
  std::vector<double> weights;  // They sum to 1.
  double log_z = 0;
  double log_z_err = 0;
  Findings findings;
};

}  // namespace tercet
