// The samplers that use a linear model's structure. Their draws are of the shown parameters.
#pragma once

#include "host/models/linear/accelerator.hpp"
#include "host/models/linear/regression.hpp"
#include "host/samplers/context.hpp"

namespace tercet::linear {

struct Job {
  const Regression& model;
  const Options& options;
  const Accelerator& accelerator;
  RunContext& context;
};

// Runs one of the two below, on the device of the context.
Result run_on_regression(RunContext& context, Result (*run)(const Job&));

// For normal priors. Throws InputError.
Result run_direct(const Job& job);

// For normal and shrinkage priors. Throws InputError.
Result run_gibbs(const Job& job);

}  // namespace tercet::linear
