#pragma once

#include "host/samplers/grid/mesh.hpp"

namespace tercet {

struct GridDraws {
  Draws draws;                 // On the run's device.
  double share_within_priors;  // Of the linear parameters' draws. The rest were dropped.
};

// Exact and independent: a point under a cell's ceiling is kept if it lies under the density.
// Fewer than wanted if the run reaches a limit.
GridDraws draw_by_rejection(RunContext& context, const Mesh& mesh, i64 wanted);

}  // namespace tercet
