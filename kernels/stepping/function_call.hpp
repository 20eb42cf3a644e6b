// The kernels around a function that another library evaluates on the GPU, for a dense array of
// valid points.
#pragma once

#include "kernels/stepping/model_call.hpp"

namespace tercet {

// The two values of a parameter that give a central difference.
struct Sides {
  double below;
  double above;

  // A short way to either side in the unconstrained coordinate, so within the prior's bounds.
  TERCET_HD static Sides around(const Prior& prior, double value) {
    const double natural = prior.natural(value);
    const double step =
        1e-6 * fabs(prior.from_unconstrained(prior.to_unconstrained(natural)).natural_slope);
    return {prior.value(larger(natural - step, prior.low)),
            prior.value(smaller(natural + step, prior.high))};
  }

  TERCET_HD double slope(double rise) const {
    const double quotient = rise / (above - below);
    return fabs(quotient) < infinity() ? quotient : 0;
  }
};

// Marks with 1 each pending point whose parameters are finite. The rest have a likelihood of zero.
struct MarkValidPoints {
  ModelCall call;
  double* marks;

  TERCET_HD void operator()(i64 point) const {
    bool is_valid = call.pending[point] != 0;
    for (int i = 0; is_valid && i < call.size; ++i)
      is_valid = fabs(call.parameters[point * call.size + i]) < infinity();
    marks[point] = is_valid ? 1 : 0;
    for (int item = 0; item <= call.extras; ++item)
      call.part(0, item, static_cast<int>(point)) = item == 0 ? -infinity() : 0;
  }
};

struct ListValidPoints {
  const double* marks;
  const double* running_sums;
  int* listed;

  TERCET_HD void operator()(i64 point) const {
    if (marks[point] > 0)
      listed[static_cast<i64>(running_sums[point]) - 1] = static_cast<int>(point);
  }
};

// The rows that the function is asked about: each valid point, and after it the two sides of each
// parameter whose slope comes of a difference.
struct FunctionRows {
  ModelCall call;
  const Prior* priors;
  const int* listed;
  const int* differenced;  // [parameter]: its place among those, or -1.
  int rows_per_point;

  TERCET_HD double parameter(i64 place, int i) const {
    return call.parameters[i64{listed[place]} * call.size + i];
  }
  TERCET_HD Sides sides(i64 place, int i) const {
    return Sides::around(priors[i], parameter(place, i));
  }
};

// Writes the rows from `first` on. Beyond `end` it repeats the first. An index is one number.
struct WriteRows {
  FunctionRows rows;
  i64 first;
  i64 end;
  double* points;

  TERCET_HD void operator()(i64 index) const {
    const auto i = static_cast<int>(index % rows.call.size);
    const i64 wanted = first + index / rows.call.size;
    const i64 row = wanted < end ? wanted : first;
    const i64 place = row / rows.rows_per_point;
    const i64 side = row % rows.rows_per_point - 1;
    if (side < 0 || side / 2 != rows.differenced[i]) {
      points[index] = rows.parameter(place, i);
    } else {
      const Sides sides = rows.sides(place, i);
      points[index] = side % 2 == 0 ? sides.below : sides.above;
    }
  }
};

struct WidenFloats {
  const float* from;
  double* to;

  TERCET_HD void operator()(i64 i) const { to[i] = from[i]; }
};

// Fills the call's parts. An index is one item of one valid point.
struct ReadRows {
  FunctionRows rows;
  i64 valid;
  const double* values;     // [row]
  const double* gradients;  // [row][parameter], or null.

  TERCET_HD void operator()(i64 index) const {
    const i64 place = index % valid;
    const int i = static_cast<int>(index / valid) - 1;
    const double* own = values + place * rows.rows_per_point;
    double& part = rows.call.part(0, 1 + i, rows.listed[place]);
    if (i < 0) {
      part = *own;
    } else if (gradients != nullptr) {
      part = gradients[place * rows.call.size + i];
    } else if (const int k = rows.differenced[i]; k >= 0) {
      part = rows.sides(place, i).slope(own[2 + 2 * k] - own[1 + 2 * k]);
    }
  }
};

}  // namespace tercet
