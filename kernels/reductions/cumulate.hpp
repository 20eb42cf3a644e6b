// Running sums in an order that is the same on every run, which CUB's scan does not promise.
#pragma once

#include "kernels/team.hpp"

namespace tercet {

inline constexpr int run_length = 64;

// The running sums within one run, and its total.
struct CumulateRuns {
  const double* values;
  i64 count;
  double* sums;
  double* totals;

  TERCET_HD void operator()(i64 run) const {
    double sum = 0;
    for (i64 i = run * run_length; i < (run + 1) * run_length && i < count; ++i)
      sums[i] = sum += values[i];
    totals[run] = sum;
  }
};

// Given the running sums of the totals.
struct AddEarlierRuns {
  const double* totals;
  double* sums;

  TERCET_HD void operator()(i64 i) const {
    if (i >= run_length) sums[i] += totals[i / run_length - 1];
  }
};

}  // namespace tercet
