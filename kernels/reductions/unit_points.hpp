// What nested sampling does with its points between jobs. They are [point][dim], in the unit cube.
#pragma once

#include "kernels/prior.hpp"
#include "kernels/random.hpp"
#include "kernels/reductions/reduce.hpp"
#include "kernels/reductions/rows.hpp"
#include "kernels/walk.hpp"

namespace tercet {

struct DrawLivePoints {
  u64 seed;
  u32 run;
  i64 first;
  int dim;
  double* points;

  TERCET_HD void operator()(i64 index) const {
    const i64 point = first + index;
    Random random(seed, Purpose::live, static_cast<u32>(point), run);
    for (int i = 0; i < dim; ++i) points[point * dim + i] = random.uniform();
  }
};

// Over the walkers of one round. The survivors are in order, and ties take their middle rank.
struct NewcomerSums : Sums<5> {
  enum Term { rank_excess, steps, accepted_steps, jumps, accepted_jumps };

  const double* log_like;
  int survivors;
  const WalkTally* tallies;

  TERCET_HD Terms operator()(i64 /*row*/, i64 walker) const {
    const double value = log_like[survivors + walker];
    const i64 below = bisect(0, survivors, [&](i64 j) { return log_like[j] >= value; });
    const i64 up_to = gallop(below, survivors, [&](i64 j) { return log_like[j] > value; });
    const WalkTally& tally = tallies[walker];
    return {0.5 * (below + up_to) / survivors - 0.5, 1.0 * tally.steps, 1.0 * tally.accepted_steps,
            1.0 * tally.jumps, 1.0 * tally.accepted_jumps};
  }
};

// One parameter's values.
struct ValuesOfQuantiles {
  Prior prior;
  const double* quantiles;
  int dim;
  RowList rows;
  double* values;

  TERCET_HD void operator()(i64 i) const {
    values[i] = prior.value(prior.from_unit(quantiles[rows[i] * dim]));
  }
};

// A row is a parameter.
struct WeightAtFaces : Sums<1> {
  const double* points;
  int dim;
  const double* weights;
  double margin;

  TERCET_HD Terms operator()(i64 parameter, i64 i) const {
    return {fabs(points[i * dim + parameter] - 0.5) > 0.5 - margin ? weights[i] : 0};
  }
};

}  // namespace tercet
