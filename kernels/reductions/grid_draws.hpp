// Rejection sampling from a grid. An index is one candidate.
#pragma once

#include "kernels/grid.hpp"
#include "kernels/linear.hpp"
#include "kernels/reductions/conditional.hpp"
#include "kernels/reductions/search.hpp"

namespace tercet {

TERCET_HD void place_in_cell(const GridCell& cell, Random& random, double* point, int dim) {
  for (int axis = 0; axis < dim; ++axis)
    point[axis] = cell.low[axis] + cell.width[axis] * random.uniform();
}

// Uniform under the cells' ceilings.
struct ProposeInCells {
  u64 seed;
  u32 round;
  int axes;
  const GridCell* cells;
  const double* running_masses;  // Under the ceilings.
  i64 cell_count;
  double* points;  // [candidate][axis]
  double* log_heights;
  Random* streams;

  TERCET_HD void operator()(i64 k) const {
    Random random(seed, Purpose::grid, static_cast<u32>(k), round);
    const double target = running_masses[cell_count - 1] * random.uniform();
    const GridCell& cell =
        cells[bisect(0, cell_count - 1, [&](i64 j) { return running_masses[j] >= target; })];
    place_in_cell(cell, random, points + k * axes, axes);
    log_heights[k] = cell.log_ceiling + log(random.coarse_uniform());
    streams[k] = random;
  }
};

// Draws the linear parameters of the candidates that lie under the density.
struct CompleteCandidates {
  enum Fate { above_density, outside_priors, kept, fate_count };

  i64 count;
  int dim;
  int axes;
  int linear;
  const Prior* priors;
  // The index among the free parameters of each axis, and then of each linear parameter or -1.
  const int* places;
  const double* points;
  const double* log_heights;
  const Random* streams;
  const double* log_like;
  const double* log_prior;
  const double* extras;
  double* linear_values;  // [candidate][linear]
  double* columns;        // [the parameters, then the log likelihood][candidate]
  int* fates;

  TERCET_HD void operator()(i64 k) const {
    fates[k] = above_density;
    if (!(log_like[k] + log_prior[k] > log_heights[k])) return;
    for (int axis = 0; axis < axes; ++axis)
      columns[places[axis] * count + k] = priors[places[axis]].value(points[k * axes + axis]);
    const Conditional conditional(extras + k * conditional_size(linear), linear);
    double* values = linear_values + k * linear;
    Random random = streams[k];
    conditional.draw(random, values);
    // The likelihood times the linear parameters' priors is its integral times their density.
    double whole = log_like[k];
    bool inside = true;
    for (int j = 0; j < linear; ++j) {
      const int place = places[axes + j];
      if (place < 0) continue;
      const Prior& prior = priors[place];
      columns[place * count + k] = values[j];
      whole += conditional.log_density(j, values) - prior.log_density(values[j]);
      inside = inside && values[j] >= prior.low && values[j] <= prior.high;
    }
    columns[dim * count + k] = whole;
    fates[k] = inside ? kept : outside_priors;
  }
};

}  // namespace tercet
