// A draw as users see it: the coefficients of the predictors as they gave them, then sigma and the
// global parameter if those are free.
#pragma once

#include "kernels/gibbs/columns.hpp"

namespace tercet::linear {

struct Display {
  int size;
  const double* units;   // By which each predictor was divided, or null.
  const double* shifts;  // Subtracted from each before that, or null. The intercept is first.
  bool has_sigma;
  bool has_global;

  TERCET_HD int scale_count() const { return (has_sigma ? 1 : 0) + (has_global ? 1 : 0); }

  TERCET_HD double scale(int k, double sigma, double global) const {
    return k == 0 && has_sigma ? sigma : global;
  }

  // Turns coefficients from the model's coordinates to the user's. It is linear.
  template <class Team = SoloTeam>
  TERCET_HD void show(double* coefficients, const Team& team = {}) const {
    if (units != nullptr) {
      for (int j = team.rank(); j < size; j += team.size()) coefficients[j] /= units[j];
    }
    if (shifts == nullptr) return;
    const double shift = dot_product(shifts, coefficients, size, team);
    if (team.rank() == 0) coefficients[0] -= shift;
  }
};

}  // namespace tercet::linear
