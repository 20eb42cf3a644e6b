// A mixture of the prior and Student-t components, in the unit cube.
#pragma once

#include "kernels/ellipsoids.hpp"
#include "kernels/pack.hpp"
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

  // The parts of the density of a pack of components, from a multiple of its size on.
  template <class Dim>
  TERCET_HD Pack terms(int first, const double* x, Dim dim) const {
    const double* block = components.block_of(first, dim);
    const auto number = [block](int index) {
      return load_pack(block + EllipsoidSet::block * index);
    };
    Pack radius2 = {};
    for (int i = 0, entry = 1 + dim; i < dim; ++i) {
      Pack whitened = {};
      for (int j = 0; j <= i; ++j) whitened += number(entry++) * (x[j] - number(1 + j));
      radius2 += whitened * whitened;
    }
    Pack square = double{freedom} / (double{freedom} + radius2);
    Pack power = number(0);
    if (dim % 2 == 1) power *= root_of(square);
    for (int exponent = (freedom + dim) / 2; exponent > 0; exponent /= 2, square *= square) {
      if (exponent % 2 == 1) power *= square;
    }
    return power;
  }

  // Within the unit cube, and in the unit of the terms.
  template <class Dim>
  TERCET_HD double density(const double* x, Dim dim) const {
    Pack sums = {};
    for (int k = 0; k < components.count; k += pack_size) sums += terms(k, x, dim);
    return prior_term + sum_of_pack(sums);
  }

  template <class Dim>
  TERCET_HD double log_density(const double* x, Dim dim) const {
    return log_unit + log(density(x, dim));
  }
};

}  // namespace tercet
