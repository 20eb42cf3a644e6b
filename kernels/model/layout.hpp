#pragma once

#include "kernels/portable.hpp"

namespace tercet::model {

// A record's numbers as integers. NVRTC does not fold the conversion of a constant double.
struct Extent {
  i64 offset;
  int height;
  int width;
};

// One of the records with which a model's table begins.
struct SlotRecord {
  double key;     // A name's hash, or the line of a precomputed column.
  double offset;  // In the table; or for parameters, the index of the first.
  double height;
  double width;  // For parameters 1, or the offset of a mark for each that says if it is centred.

  TERCET_HD Extent extent() const {
    return {static_cast<i64>(offset), static_cast<int>(height), static_cast<int>(width)};
  }
};

// What the declaring pass learned.
struct Layout {
  const double* table;
  // The records come in three runs: named data and parameters, precomputed columns, normalisers.
  int named;
  int computed;
  int normalizers;
  int latents;
  int first_coefficient;  // They are a run of the latents.
  int coefficients;
  int cells;  // Numbers in stored vectors and arrays.
  int stores;
  int outputs;
  int longest_vector;  // Of observations.
  i64 observations;
  int team_size;  // Threads or shards that share the observations.
};

}  // namespace tercet::model
