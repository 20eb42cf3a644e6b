// Normal priors that stand in for a model's own, from which samplers start and take their
// coordinates.
#pragma once

#include "host/models/linear/regression.hpp"

namespace tercet::linear {

struct RoughFit {
  double sigma;
  std::vector<double> sds;
  double shrunk_sd = 0;  // Typical of the shrunk coefficients.
};

double rough_sigma(const Regression& model);

// Where priors and data conflict, the posterior has modes that chains cannot cross: in one the
// coefficients fit the data, and in another sigma takes up the rest. This gives a fit to the
// heaviest, and then one to each that could rival it.
std::vector<RoughFit> fit_roughly(const Regression& model);

}  // namespace tercet::linear
