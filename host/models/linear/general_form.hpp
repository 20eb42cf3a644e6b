// A linear model for the general samplers: see problems/linear/model.hpp.
#pragma once

#include "host/base/parameter.hpp"
#include "host/base/thread_pool.hpp"
#include "host/cpu/batch_function.hpp"
#include "host/models/linear/regression.hpp"
#include "problems/linear/model.hpp"

namespace tercet::linear {

int latent_count(const Regression& model);

// The floating-point operations for one value of the density with its gradient.
double density_operations(const Regression& model);

// The density's parameters, fixed ones included.
std::vector<Parameter> latents_of(const Regression& model);

struct GeneralForm {
  // The model must outlive it.
  GeneralForm(const Regression& model, ThreadPool& pool);

  std::unique_ptr<BatchFunction> batch_function() const;

  // Computes the shown parameters from the free latents. Thread-safe.
  void record(std::span<const double> point, double* shown) const;

  const Regression& model;
  std::vector<Prior> priors;
  std::vector<double> table;
  Formulas formulas = {};
};

}  // namespace tercet::linear
