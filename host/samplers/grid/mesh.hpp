// An adaptive grid over the parameters that cannot be integrated out.
#pragma once

#include <vector>

#include "host/base/input_error.hpp"
#include "host/samplers/context.hpp"

namespace tercet {

// A grid would not be exact here. The message says why.
class GridRefusal : public InputError {
 public:
  using InputError::InputError;
};

struct Mesh {
  std::vector<GridCell> cells;  // Those that hold any mass, all resolved.
  i64 evaluated_cells = 0;
  double log_z = 0;
  double relative_error = 0;
};

// Throws GridRefusal once the run has reached its limit on time or calls.
void require_within_limits(const RunContext& context);

// How far the grid follows a normal prior's tails, in sds.
double grid_reach(const Parameter& parameter);

// A coarse mesh misses no peak either, but stops once ln Z is good to 0.01.
enum class Fineness { fine, coarse };

// Throws GridRefusal.
Mesh build_mesh(RunContext& context, Fineness fineness = Fineness::fine);

}  // namespace tercet
