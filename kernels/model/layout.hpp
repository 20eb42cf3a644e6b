#pragma once

#include "kernels/portable.hpp"

namespace tercet::model {

// What the declaring pass learned. The table begins with the slots' offsets, heights and widths.
struct Layout {
  const double* table;
  int slots;
  int latents;
  int cells;  // Numbers in stored vectors and arrays.
  int stores;
  int outputs;
  int longest_vector;  // Of observations.
  i64 observations;
  int team_size;  // Threads or shards that share the observations.
};

}  // namespace tercet::model
