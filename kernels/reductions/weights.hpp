// The weights of importance draws.
#pragma once

#include "kernels/reductions/reduce.hpp"
#include "kernels/reductions/rows.hpp"

namespace tercet {

// The weights, and their squares in the unit of the largest.
struct WeightSums : Sums<2> {
  WeightList weights;
  RowList rows;
  const double* largest;

  TERCET_HD Terms operator()(i64 /*row*/, i64 i) const {
    const double weight = weights[rows[i]];
    const double relative = weight * (1 / *largest);
    return {weight, relative * relative};
  }
};

struct RelativeWeights {
  const double* log_weights;
  const double* largest;
  double* weights;

  TERCET_HD void operator()(i64 i) const {
    const double relative = log_weights[i] - *largest;
    weights[i] = relative > -100 ? exp(relative) : 0;
  }
};

struct DivideWeights {
  const double* sum;
  double* weights;

  TERCET_HD void operator()(i64 i) const {
    if (*sum > 0) weights[i] /= *sum;
  }
};

}  // namespace tercet
