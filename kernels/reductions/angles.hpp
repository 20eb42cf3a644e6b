// The draws of a periodic parameter.
#pragma once

#include "kernels/prior.hpp"
#include "kernels/reductions/reduce.hpp"
#include "kernels/reductions/rows.hpp"

namespace tercet {

// Draws in turns from the prior's lower end.
struct Turns {
  static constexpr int sectors = 32;

  const double* draws;
  double low;
  double period;

  TERCET_HD double operator()(i64 i) const { return (draws[i] - low) / period; }

  TERCET_HD static int sector_of(double turn) {
    return static_cast<int>(sectors * (turn - floor(turn))) & (sectors - 1);
  }
};

// The sine, then the cosine.
struct DirectionSums : Sums<2> {
  Turns turns;
  WeightList weights;

  TERCET_HD Terms operator()(i64 /*row*/, i64 i) const {
    const SineCosine<double> direction = sincos_turns(turns(i));
    return {weights[i] * direction.sine, weights[i] * direction.cosine};
  }
};

struct LabelBySector {
  Turns turns;
  int* labels;

  TERCET_HD void operator()(i64 i) const { labels[i] = Turns::sector_of(turns(i)); }
};

struct WrapAngles {
  Prior prior;
  double middle;
  double* draws;

  TERCET_HD void operator()(i64 i) const { draws[i] = prior.wrap(draws[i], middle); }
};

}  // namespace tercet
