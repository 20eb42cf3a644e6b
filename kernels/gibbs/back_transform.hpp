// A draw as users see it: the coefficients of the predictors as they gave them, then sigma and the
// global parameter if those are free.
#pragma once

#include "kernels/gibbs/columns.hpp"

namespace tercet::linear {

struct BackTransform {
  int size;
  const double* units;   // Each predictor was divided by its unit. May be null.
  const double* shifts;  // Its shift was subtracted first. If set, the intercept is first.
  bool has_sigma;
  bool has_global;

  TERCET_HD int scale_count() const { return (has_sigma ? 1 : 0) + (has_global ? 1 : 0); }

  // Turns coefficients from the model's coordinates to the user's. It is linear.
  template <class Team = SoloTeam>
  TERCET_HD void apply(double* coefficients, const Team& team = {}) const {
    if (units != nullptr) {
      for (int j = team.rank(); j < size; j += team.size()) coefficients[j] /= units[j];
    }
    if (shifts == nullptr) return;
    const double shift = dot_product(shifts, coefficients, size, team);
    if (team.rank() == 0) coefficients[0] -= shift;
  }

  // Writes a whole draw, with its numbers `stride` apart. It changes the coefficients.
  template <class Team>
  TERCET_HD void write(double* coefficients, double sigma, double global, double* shown, i64 stride,
                       const Team& team) const {
    apply(coefficients, team);
    for (int j = team.rank(); j < size; j += team.size()) shown[j * stride] = coefficients[j];
    for (int k = team.rank(); k < scale_count(); k += team.size())
      shown[(size + k) * stride] = k == 0 && has_sigma ? sigma : global;
  }
};

}  // namespace tercet::linear
