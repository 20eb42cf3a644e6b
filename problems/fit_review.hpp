// What every built-in model checks of its fit.
#pragma once

#include "host/models/setup.hpp"
#include "problems/problem.hpp"

namespace tercet {

// A finished run of a built-in model.
struct Fitted {
  const Setup& setup;
  const Data& data;
  const PreparedModel& prepared;
  Result& result;

  // Of all parameters, fixed ones included, with no free scatter.
  std::vector<double> all_values(std::span<const double> free_values) const;
  // Against the quoted errors.
  double chi_squared(std::span<const double> all_values) const;
  // Whether the user gave its prior.
  bool is_given(const std::string& name) const;
};

// Wilson and Hilferty: the cube root of chi-squared per degree of freedom is close to normal.
double chi_squared_sds(double chi_squared, double dof);

// Sets the result's chi-squared, and notes a poor fit. Returns whether it is one.
bool review_chi_squared(const Fitted& fitted);

// Adds a finding for each posterior that is crushed against a default prior.
void review_default_priors(const Fitted& fitted);

}  // namespace tercet
