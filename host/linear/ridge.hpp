// A rough fit with normal priors, from which samplers start and take their coordinates.
#pragma once

#include "host/linear/regression.hpp"

namespace tercet::linear {

struct RoughFit {
  double sigma;
  std::vector<double> sds;  // The priors', with one typical value for the shrunk coefficients.
  double shrunk_sd = 0;
};

double rough_sigma(const Regression& model);
RoughFit fit_roughly(const Regression& model);

// Of a tall model, with its coefficients in this order.
struct Ridge {
  Ridge(const Regression& model, const RoughFit& fit, std::span<const int> order);

  Matrix triangle;    // Of the predictors and the response.
  Matrix directions;  // Upper triangular. Times its transpose, it is the posterior covariance.
  std::vector<double> means;
  std::vector<double> variances;
};

std::vector<int> natural_order(const Regression& model);

}  // namespace tercet::linear
