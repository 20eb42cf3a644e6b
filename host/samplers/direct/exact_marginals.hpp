// Each coefficient's posterior under normal priors is a mixture of normals over sigma.
#pragma once

#include "host/models/linear/normal_posterior.hpp"
#include "host/models/linear/sigma_posterior.hpp"
#include "host/samplers/context.hpp"

namespace tercet::linear {

// A bound on the quadrature's relative error.
inline constexpr double quadrature_error = 1e-7;

// Sets the marginals of the result, and its findings if rounding spoils them.
void add_exact_marginals(const Regression& model, const NormalPosterior& posterior,
                         const SigmaPosterior& noise, RunContext& context, Result& result);

}  // namespace tercet::linear
