// A long run keeps few of its draws, and of the rest only each chain's sums.
#pragma once

#include "kernels/reductions/reduce.hpp"

namespace tercet {

// Sums are of z = (value - origin) * inverse_scale, so that no offset or unit costs precision.
struct ColumnScale {
  double origin;
  double inverse_scale;
  double period;  // Or 0. A periodic value is taken within half a period of the origin.
};

// A chain's draws fill at most `batches` batches, which merge in pairs whenever they are all full.
// So a batch holds 2^k draws, and this returns k.
TERCET_HD int log2_batch_length(i64 chain_length, int batches) {
  int power = 0;
  while ((i64{batches} << power) < chain_length) ++power;
  return power;
}

// An index is one chain of one column. Draws are added in order, so that the sums do not depend on
// how the run was cut into slices.
struct AddToRunningSums {
  const double* values;  // [column][chain][draw]
  i64 length;
  int chains;
  const ColumnScale* scales;
  double* sums;  // [column][chain][the sum of z in each batch, then the sum of z^2 in all]
  int batches;
  i64 earlier;  // The number of draws of each chain that the sums hold already.

  TERCET_HD void operator()(i64 row) const {
    const ColumnScale scale = scales[row / chains];
    double* own = sums + row * (batches + 1);
    double squares = own[batches];
    int power = log2_batch_length(earlier, batches);
    for (i64 t = 0; t < length;) {
      if (earlier + t == i64{batches} << power) {
        for (int k = 0, from = 0; k < batches; ++k, from += 2)
          own[k] = (from < batches ? own[from] : 0) + (from + 1 < batches ? own[from + 1] : 0);
        ++power;
      }
      const i64 batch = (earlier + t) >> power;
      const i64 batch_end = ((batch + 1) << power) - earlier;
      double sum = own[batch];
      for (const i64 end = batch_end < length ? batch_end : length; t < end; ++t) {
        double offset = values[row * length + t] - scale.origin;
        if (scale.period > 0) offset -= scale.period * rint(offset / scale.period);
        const double z = offset * scale.inverse_scale;
        sum += z;
        squares += z * z;
      }
      own[batch] = sum;
    }
    own[batches] = squares;
  }
};

// Copies `count` draws that lie `step` apart. An index is one parameter of one chain.
struct ThinDraws {
  const double* from;
  i64 from_length;
  double* to;
  i64 to_length;
  i64 step;
  i64 count;

  template <class Team>
  TERCET_HD void operator()(i64 row, const Team& team) const {
    for (i64 k = team.rank(); k < count; k += team.size())
      to[row * to_length + k] = from[row * from_length + k * step];
  }
};

// Over the groups of chains of one column: each group's mean m of z, and its mean q of z^2.
// Each chain must be one batch.
struct GroupScatter : Sums<5> {
  enum Term : int { m, q, mm, mq, qq };

  const double* sums;
  int chains;
  int chains_per_group;
  double length;

  TERCET_HD Terms operator()(i64 column, i64 group) const {
    const double* own = sums + 2 * (column * chains + group * chains_per_group);
    double mean = 0;
    double square = 0;
    for (int chain = 0; chain < chains_per_group; ++chain) {
      mean += own[2 * chain];
      square += own[2 * chain + 1];
    }
    mean /= length * chains_per_group;
    square /= length * chains_per_group;
    return {mean, square, mean * mean, mean * square, square * square};
  }
};

}  // namespace tercet
