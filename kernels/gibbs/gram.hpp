// The steps around a matrix product that make x diag(roots)^2 x'. An index is one element.
#pragma once

#include "kernels/portable.hpp"

namespace tercet::linear {

struct ScaleColumns {
  const double* x;
  const double* roots;
  i64 rows;
  double* scaled;

  TERCET_HD void operator()(i64 i) const { scaled[i] = x[i] * roots[i / rows]; }
};

struct AddMatrix {
  const double* part;
  double* sum;

  TERCET_HD void operator()(i64 i) const { sum[i] += part[i]; }
};

}  // namespace tercet::linear
