// The regularised incomplete gamma and beta functions, with their complements.
#pragma once

#include "kernels/special.hpp"

namespace tercet {

// A probability and 1 less it, each precise where it is small.
struct Tails {
  double below;
  double above;

  TERCET_HD Tails swapped() const { return {above, below}; }
};

// 1 / (first + a(1) / (b(1) + a(2) / (b(2) + ...))), by Lentz's method.
template <class Numerator, class Denominator>
TERCET_HD double continued_fraction(double first, const Numerator& a, const Denominator& b) {
  const auto nonzero = [](double x) { return fabs(x) < 1e-300 ? 1e-300 : x; };
  double value = nonzero(first);
  double forward = value;
  double backward = 0;
  for (int k = 1; k < 100000; ++k) {
    backward = 1 / nonzero(b(k) + a(k) * backward);
    forward = nonzero(b(k) + a(k) / forward);
    value *= forward * backward;
    if (!(fabs(forward * backward - 1) > 1e-15)) break;
  }
  return 1 / value;
}

// The tail that a series or a fraction gives directly. It is exp(log_front) * factor.
struct NearTail {
  double log_front;
  double factor;
  bool is_above;

  TERCET_HD Tails tails() const {
    const double near = exp(log_front) * factor;
    return is_above ? Tails{1 - near, near} : Tails{near, 1 - near};
  }

  // Of either tail, however far out.
  TERCET_HD double log_of(bool above) const {
    return above == is_above ? log_front + log(factor) : log1p(-exp(log_front) * factor);
  }
};

// DLMF 8.7.1 and 8.9.2. The front is x times the density.
TERCET_HD NearTail near_gamma_tail(double shape, double x) {
  const double log_front = shape * log(x) - x - log_gamma(shape);
  if (x < shape + 1) {
    double term = 1 / shape;
    double sum = term;
    for (int k = 1; term > 1e-17 * sum; ++k) sum += term *= x / (shape + k);
    return {log_front, sum, false};
  }
  const double fraction = continued_fraction(
      x + 1 - shape, [&](int k) { return k * (shape - k); },
      [&](int k) { return x + 2 * k + 1 - shape; });
  return {log_front, fraction, true};
}

// DLMF 8.17.22, on the side where it converges quickly. The front is x (1 - x) times the density.
TERCET_HD NearTail near_beta_tail(double a, double b, Tails x) {
  const bool mirrored = x.below * (a + b + 2) > a + 1;
  const double p = mirrored ? b : a;
  const double q = mirrored ? a : b;
  const double t = mirrored ? x.above : x.below;
  const auto numerator = [&](int k) {
    const int m = k / 2;
    return t * (k % 2 == 0 ? m * (q - m) : -(p + m) * (p + q + m)) / ((p + k - 1) * (p + k));
  };
  const double log_front =
      a * log(x.below) + b * log(x.above) + log_gamma(a + b) - log_gamma(a) - log_gamma(b);
  return {log_front, continued_fraction(1, numerator, [](int /*k*/) { return 1.0; }) / p, mirrored};
}

TERCET_HD Tails incomplete_gamma(double shape, double x) {
  return near_gamma_tail(shape, x).tails();
}

TERCET_HD Tails incomplete_beta(double a, double b, Tails x) {
  return near_beta_tail(a, b, x).tails();
}

}  // namespace tercet
