// A posterior from a plain function, run as a user's own model would be: a black box.
#pragma once

#include <functional>
#include <vector>

#include "host/samplers/context.hpp"

namespace tercet {

// Fills the gradient unless that is null.
using LogLikelihood = std::function<double(const double* x, double* gradient)>;

struct FunctionPosterior {
  std::vector<Prior> priors;
  LogLikelihood log_like;
  bool on_simulated_gpu = false;  // The function itself still runs on the host.
  bool has_gradient = true;

  // Calls `use` with a context for a run.
  void with_context(const Settings& settings, const std::function<void(RunContext&)>& use,
                    const RunControl& control = {}) const;

  Result sample(const Settings& settings, const RunControl& control = {}) const;
};

// Independent normals, normalised.
LogLikelihood normal_density(std::vector<double> means, std::vector<double> sds);

// The log of the sum of the two likelihoods, with weights.
LogLikelihood mix(int dim, double weight, LogLikelihood one, double other_weight,
                  LogLikelihood other);

// Has a zero gradient.
LogLikelihood piecewise_flat(int dim, std::function<double(const double*)> value);

}  // namespace tercet
