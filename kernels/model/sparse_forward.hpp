// Forward mode for a kernel whose loops are all unrolled.
//
// Each number knows which of its tangents can differ from zero. The compiler folds that mask, so it
// drops the work on the others.
#pragma once

#include "kernels/portable.hpp"

namespace tercet::model {

// `k` counts from 0. A loop in place of the pack would keep whatever holds a number in memory until
// it is unrolled, and the sizes stored beside it would be known too late to unroll their own loops.
template <int... k>
struct SparseForward {
  static_assert(sizeof...(k) <= 32);

  double tangents[sizeof...(k)] = {};
  u32 support = 0;

  TERCET_HD static SparseForward along(int axis) {
    return {{(k == axis ? 1.0 : 0.0)...}, ((k == axis ? 1U << k : 0) | ...)};
  }

  TERCET_HD static SparseForward of(double slope, const SparseForward& a) {
    return {{a.scaled(k, slope)...}, a.support};
  }

  TERCET_HD static SparseForward of(double by_a, const SparseForward& a, double by_b,
                                    const SparseForward& b) {
    return {{(a.scaled(k, by_a) + b.scaled(k, by_b))...}, a.support | b.support};
  }

  // Adding -0 changes no number, so it folds away as adding 0 does not.
  TERCET_HD double scaled(int axis, double slope) const {
    return (support >> axis & 1) != 0 ? slope * tangents[axis] : -0.0;
  }
};

}  // namespace tercet::model
