// The posterior of sigma under normal priors, by quadrature over its logarithm.
#pragma once

#include <vector>

#include "kernels/gibbs/scale.hpp"
#include "kernels/gibbs/spectrum.hpp"

namespace tercet::linear {

class SigmaPosterior {
 public:
  // Throws InputError if there is no posterior, or its variance is infinite.
  SigmaPosterior(const Spectrum& spectrum, const ScalePrior& prior);

  double quantile(double share) const;

  double log_z;
  std::vector<double> nodes;  // Values of sigma.
  std::vector<double> weights;

 private:
  // Within a cell, the log density of ln sigma is linear to about 1e-4.
  struct Cell {
    double start;
    double width;
    double rise;
    double mass_below;
  };

  std::vector<Cell> cells_;
  double mass_ = 0;
};

}  // namespace tercet::linear
