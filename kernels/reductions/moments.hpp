// The range and the moments of one parameter's draws.
//
// Moments are of (draw - origin) / range, so that no offset or unit costs precision or overflows.
// A draw of no weight may hold anything, even NaN.
#pragma once

#include "kernels/reductions/reduce.hpp"
#include "kernels/reductions/rows.hpp"

namespace tercet {

// The highest draw, and minus the lowest. The first is infinite if any draw is not finite.
struct DrawExtremes : Maxima<2> {
  const double* draws;
  WeightList weights;

  TERCET_HD Terms operator()(i64 /*row*/, i64 i) const {
    const double draw = draws[i];
    const bool counts = weights[i] != 0;
    const double high = fabs(draw) < infinity() ? draw : infinity();
    return {counts ? high : -infinity(), counts ? -draw : -infinity()};
  }
};

// Minus the first index of the value.
struct FirstPlace : Maxima<1> {
  const double* values;
  const double* value;

  TERCET_HD Terms operator()(i64 /*row*/, i64 i) const {
    return {values[i] == *value ? -1.0 * i : -infinity()};
  }
};

struct PowerSums : Sums<4> {
  const double* draws;
  const double* origin;
  double per_range;

  TERCET_HD Terms operator()(i64 /*row*/, i64 i) const {
    const double z = (draws[i] - *origin) * per_range;
    const double square = z * z;
    return {z, square, square * z, square * square};
  }
};

struct ScaledDeviation {
  const double* draws;
  double origin;
  double per_range;
  double mean;  // In the scaled unit.

  TERCET_HD double operator()(i64 i) const { return (draws[i] - origin) * per_range - mean; }
};

struct SquaredDeviation {
  ScaledDeviation deviation;

  TERCET_HD double operator()(i64 i) const { return deviation(i) * deviation(i); }
};

struct AtOrBelow {
  const double* draws;
  double quantile;

  TERCET_HD double operator()(i64 i) const { return draws[i] <= quantile ? 1 : 0; }
};

// With shares w and deviations d: w d, w d^2, w^2 d^2 and w^2 d^4.
struct WeightedPowerSums : Sums<4> {
  ScaledDeviation deviation;
  WeightList weights;
  double per_total;

  TERCET_HD Terms operator()(i64 /*row*/, i64 i) const {
    const double share = weights[i] * per_total;
    const double any = deviation(i);
    const double d = share != 0 ? any : 0;
    const double first = share * d;
    return {first, first * d, first * first, (first * d) * (first * d)};
  }
};

// Lets draws of no weight be sorted with the others.
struct ReplaceWeightless {
  const double* draws;
  WeightList weights;
  double replacement;
  double* new_draws;
  double* new_weights;

  TERCET_HD void operator()(i64 i) const {
    new_draws[i] = weights[i] != 0 ? draws[i] : replacement;
    new_weights[i] = weights[i];
  }
};

}  // namespace tercet
