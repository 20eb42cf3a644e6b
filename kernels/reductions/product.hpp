// A product of two matrices. All are stored by columns, as BLAS has them.
#pragma once

#include "kernels/reductions/reduce.hpp"

namespace tercet {

struct Multiplicand {
  const double* values;
  i64 stride;  // From one stored column to the next.
  bool transposed = false;

  TERCET_HD double operator()(i64 i, i64 j) const {
    return transposed ? values[j + i * stride] : values[i + j * stride];
  }
};

// `left` is rows by depth, and `right` depth by columns, once they are transposed.
struct Product {
  i64 rows;
  i64 columns;
  i64 depth;
  Multiplicand left;
  Multiplicand right;
};

// A row of this reduction is one entry of the product.
struct ProductEntries : Sums<1> {
  Product product;

  TERCET_HD Terms operator()(i64 entry, i64 k) const {
    return {product.left(entry % product.rows, k) * product.right(k, entry / product.rows)};
  }
};

}  // namespace tercet
