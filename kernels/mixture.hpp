// A mixture of the prior and Student-t components, in the unit cube.
#pragma once

#include "kernels/ellipsoids.hpp"
#include "kernels/random.hpp"

namespace tercet {

struct Mixture {
  static constexpr int freedom = 8;

  EllipsoidSet components;  // Each F F' is a scale matrix.
  double prior_share;
  // Terms of the density are in this unit, since many narrow dimensions would overflow them.
  double log_unit;
  double prior_term;

  template <class Dim>
  TERCET_HD void draw(Random& random, double* x, Dim dim) const {
    if (random.coarse_uniform() < prior_share) {
      for (int i = 0; i < dim; ++i) x[i] = random.uniform();
      return;
    }
    const int k = components.choose(random.coarse_uniform(), dim);
    double product = 1;  // -2 ln of it is chi-squared.
    for (int i = 0; i < freedom / 2; ++i) product *= random.coarse_uniform();
    random.fill_normal(x, dim);
    components.stretch(k, x, dim);
    const double* center = components.center(k, dim);
    const double scale = sqrt(freedom / (-2 * log(product)));
    for (int i = 0; i < dim; ++i) x[i] = center[i] + scale * x[i];
  }

  // Component k's part of the density.
  template <class Dim>
  TERCET_HD double term(int k, const double* x, Dim dim) const {
    const double base = freedom / (freedom + components.radius2(k, x, dim));
    double power = dim % 2 == 1 ? sqrt(base) : 1;
    double square = base;
    for (int exponent = (freedom + dim) / 2; exponent > 0; exponent /= 2, square *= square) {
      if (exponent % 2 == 1) power *= square;
    }
    return components.weight_per_volume(k, dim) * power;
  }

  // Within the unit cube.
  template <class Dim>
  TERCET_HD double log_density(const double* x, Dim dim) const {
    double sum = prior_term;
    for (int k = 0; k < components.count; ++k) sum += term(k, x, dim);
    return log_unit + log(sum);
  }
};

}  // namespace tercet
