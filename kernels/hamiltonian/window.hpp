// The sums over a warm-up window from which metrics are estimated. Arrays are [draw][dim], with the
// draws of each chain together.
#pragma once

#include "kernels/reductions/reduce.hpp"

namespace tercet {

// Takes each chain about its own mean. An index is one coordinate of one chain.
struct CenterChains {
  const double* values;
  double* centered;
  int iterations;
  int dim;

  TERCET_HD void operator()(i64 index) const {
    const i64 first = index / dim * iterations * dim + index % dim;
    // Differences from the first draw make a chain at rest give exact zeros.
    const double origin = values[first];
    double mean = 0;
    for (int t = 0; t < iterations; ++t) mean += values[first + t * dim] - origin;
    mean /= iterations;
    for (int t = 0; t < iterations; ++t)
      centered[first + t * dim] = values[first + t * dim] - origin - mean;
  }
};

// Sums the squares of positions and of gradients. A row is one coordinate of `draws` draws.
struct WindowSquares : Sums<2> {
  const double* positions;
  const double* gradients;
  i64 draws;
  int dim;

  TERCET_HD Terms operator()(i64 row, i64 draw) const {
    const i64 at = (row / dim * draws + draw) * dim + row % dim;
    return {positions[at] * positions[at], gradients[at] * gradients[at]};
  }
};

// Sums each coordinate's distance from its first draw, which gives a mean without cancellation.
struct WindowOffsets : Sums<1> {
  const double* positions;
  int dim;

  TERCET_HD Terms operator()(i64 i, i64 draw) const {
    return {positions[draw * dim + i] - positions[i]};
  }
};

// Sums each coordinate's value, its squared deviation from the mean, and its squared jump from the
// chain's previous draw.
struct WindowJumps : Sums<3> {
  enum : int { value, square, squared_jump };

  const double* positions;
  const double* offsets;  // WindowOffsets.
  i64 draws;
  int iterations;
  int dim;

  TERCET_HD Terms operator()(i64 i, i64 draw) const {
    const auto deviation = [&](i64 k) {
      return positions[k * dim + i] - positions[i] - offsets[i] / draws;
    };
    const double d = deviation(draw);
    const double before = draw % iterations > 0 ? deviation(draw - 1) : d;
    return {positions[draw * dim + i], d * d, (d - before) * (d - before)};
  }
};

}  // namespace tercet
