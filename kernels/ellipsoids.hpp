// A weighted set of ellipsoids in the unit cube: a bound in nested sampling, or the components of
// an importance sampler's mixture.
#pragma once

#include "kernels/portable.hpp"

namespace tercet {

// Ellipsoid k is the image of the unit ball under x -> center + F x, with F lower triangular.
struct EllipsoidSet {
  // A record: cumulative weight, center, F by rows, and the inverse of F by rows.
  TERCET_HD static constexpr int record_size(int dim) { return 1 + dim + 2 * dim * dim; }

  // After the records come blocks for SIMD: each number for `block` ellipsoids in a row. The
  // numbers are weight / det F in some common unit, the center, and the triangle of F's inverse.
  static constexpr int block = 8;
  TERCET_HD static constexpr int block_size(int dim) { return block * (1 + dim * (dim + 3) / 2); }

  const double* records = nullptr;
  int count = 0;

  // An index drawn by weight, given a uniform number.
  template <class Dim>
  TERCET_HD int choose(double uniform, Dim dim) const {
    int low = 0;
    for (int size = count; size > 1; size -= size / 2) {
      low += record(low + size / 2 - 1, dim)[0] < uniform ? size / 2 : 0;
    }
    return low;
  }

  template <class Dim>
  TERCET_HD const double* center(int k, Dim dim) const {
    return record(k, dim) + 1;
  }

  template <class Dim>
  TERCET_HD const double* block_of(int k, Dim dim) const {
    return record(count, dim) + i64{k / block} * block_size(dim) + k % block;
  }

  // x becomes F x.
  template <class Dim>
  TERCET_HD void stretch(int k, double* x, Dim dim) const {
    const double* factor = center(k, dim) + dim;
    for (int i = dim - 1; i >= 0; --i) {
      double sum = 0;
      for (int j = 0; j <= i; ++j) sum += factor[i * dim + j] * x[j];
      x[i] = sum;
    }
  }

  // Squared, and 1 on the surface.
  template <class Dim>
  TERCET_HD double radius2(int k, const double* x, Dim dim) const {
    const double* middle = center(k, dim);
    const double* inverse = middle + dim + dim * dim;
    double sum = 0;
    for (int i = 0; i < dim; ++i) {
      double whitened = 0;
      for (int j = 0; j <= i; ++j) whitened += inverse[i * dim + j] * (x[j] - middle[j]);
      sum += whitened * whitened;
    }
    return sum;
  }

  template <class Dim>
  TERCET_HD int count_containing(const double* x, Dim dim) const {
    int containing = 0;
    for (int k = 0; k < count; ++k) containing += radius2(k, x, dim) <= 1 ? 1 : 0;
    return containing;
  }

  // One of the ellipsoids that contain x, given a uniform number; or else the nearest.
  template <class Dim>
  TERCET_HD int choose_around(const double* x, double uniform, Dim dim) const {
    auto to_skip = static_cast<int>(uniform * count_containing(x, dim));
    int nearest = 0;
    double least = infinity();
    for (int k = 0; k < count; ++k) {
      const double distance = radius2(k, x, dim);
      if (distance <= 1 && to_skip-- == 0) return k;
      if (distance < least) {
        least = distance;
        nearest = k;
      }
    }
    return nearest;
  }

 private:
  template <class Dim>
  TERCET_HD const double* record(int k, Dim dim) const {
    return records + i64{k} * record_size(dim);
  }
};

template <class Dim>
TERCET_HD bool in_unit_cube(const double* x, Dim dim) {
  double margin = 1;
  for (int i = 0; i < dim; ++i) margin = smaller(margin, smaller(x[i], 1 - x[i]));
  return margin > 0;
}

}  // namespace tercet
