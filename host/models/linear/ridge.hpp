// The coefficients' normal posterior under a rough fit.
#pragma once

#include "host/models/linear/rough_fit.hpp"

namespace tercet::linear {

// Ridge regression on a tall model, with its coefficients in the given order.
struct Ridge {
  Ridge(const Regression& model, const RoughFit& fit, std::span<const int> order);

  Matrix triangle;    // The QR factor R of the predictors and the response.
  Matrix directions;  // Upper triangular. Times its transpose, it is the posterior covariance.
  std::vector<double> means;
  std::vector<double> variances;
  double log_volume = 0;  // Half the log determinant of the covariance.
};

std::vector<int> natural_order(const Regression& model);

}  // namespace tercet::linear
