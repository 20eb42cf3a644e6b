// A data matrix times a run of latents, which a GPU computes for all points before the model runs.
#pragma once

#include "kernels/portable.hpp"

namespace tercet {

// How the model uses it.
enum class ProductKind {
  rows,       // Entry i is read once, by observation i.
  quadratic,  // In quadratic_form().
};

struct KnownProduct {
  ProductKind kind;
  int rows;
  int columns;
  int first_latent;
  const double* matrix;  // By rows.
  // Null if the model must compute its own. Those of a quadratic form are [point][row]. The others
  // are [row][point], and the gradient's kernel replaces them by their adjoints.
  double* entries;
  int points;

  // Its entries start at those of this point.
  TERCET_HD KnownProduct at(int point) const {
    KnownProduct own = *this;
    own.entries += kind == ProductKind::rows ? point : i64{point} * rows;
    return own;
  }

  // Null unless that is a row of the matrix.
  TERCET_HD double* entry_for(const double* row) const {
    if (kind != ProductKind::rows || row < matrix || row >= matrix + i64{rows} * columns)
      return nullptr;
    return entries + (row - matrix) / columns * points;
  }
};

}  // namespace tercet
