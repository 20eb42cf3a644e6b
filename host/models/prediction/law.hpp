// The distribution of one simulated number, as plain data.
#pragma once

#include "kernels/portable.hpp"

namespace tercet {

// The arguments a, b and c are in the order of kernels/model/distributions.hpp. A rate, mean or
// chance is never a logarithm or log odds.
enum class LawKind {
  fixed,
  flat,
  normal,
  log_normal,
  student,
  uniform,
  log_uniform,
  gamma,
  beta,
  inverse_gamma,
  laplace,
  weibull,
  poisson,
  binomial,
  negative_binomial,
  discrete_uniform,
  categorical
};

struct Law {
  LawKind kind;
  double a = 0;
  double b = 0;
  double c = 0;
  // It is truncated to these bounds, both included.
  double low = -infinity();
  double high = infinity();
  // A value beyond these limits is recorded as the limit.
  double floor = -infinity();
  double ceiling = infinity();
  double factor = 1;  // It multiplies the value.
  // The chances of the b outcomes of a categorical, whose mean is a. They sum to 1.
  const double* chances = nullptr;

  bool is_whole() const { return kind >= LawKind::poisson; }
};

}  // namespace tercet
