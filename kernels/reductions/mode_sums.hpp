// The centre and width of a mode, over its members. A row is a parameter.
#pragma once

#include "kernels/reductions/reduce.hpp"
#include "kernels/reductions/rows.hpp"

namespace tercet {

// A core is the values within a limit of the median, about which its sums keep their precision.
struct CoreLimits {
  const double* parameter;
  double median;
  double usual;
  double inner;
  double outer;
};

struct CoreSums : Sums<7> {
  enum Term { mass, moment, squares, inner_mass, inner_moment, outer_mass, outer_moment };

  const CoreLimits* cores;
  RowList members;
  WeightList weights;

  TERCET_HD Terms operator()(i64 parameter, i64 i) const {
    const CoreLimits& core = cores[parameter];
    const double weight = weights[members[i]];
    const double any = core.parameter[members[i]] - core.median;
    const double offset = weight != 0 ? any : 0;
    const double usual = fabs(offset) <= core.usual ? weight : 0;
    const double inner = fabs(offset) <= core.inner ? weight : 0;
    const double outer = fabs(offset) <= core.outer ? weight : 0;
    return {usual,          usual * offset, usual * offset * offset, inner,
            inner * offset, outer,          outer * offset};
  }
};

// How far one member moves the centre.
struct CenterPull {
  const double* parameter;
  double center;
  double reach;  // No value of the core lies farther from the centre.
  double mode_weight;

  TERCET_HD double operator()(i64 row, double weight) const {
    const double offset = parameter[row] - center;
    // A heavy point pulls the centre onto itself, so its offset is from the centre without it.
    const double own = smaller(weight, 0.99 * mode_weight);
    const double pull = offset * (own / (mode_weight - own));
    return weight != 0 && fabs(offset) <= reach ? pull : 0;
  }
};

struct SquaredPulls : Sums<1> {
  const CenterPull* pulls;
  RowList members;
  WeightList weights;

  TERCET_HD Terms operator()(i64 parameter, i64 i) const {
    const double pull = pulls[parameter](members[i], weights[members[i]]);
    return {pull * pull};
  }
};

// In chains, the members' pulls form one series with zeros between.
struct PullSeries {
  CenterPull pull;
  const int* labels;
  int label;
  WeightList weights;

  TERCET_HD double operator()(i64 i) const { return labels[i] == label ? pull(i, weights[i]) : 0; }
};

}  // namespace tercet
