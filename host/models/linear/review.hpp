#pragma once

#include "host/models/linear/regression.hpp"
#include "host/stats/result.hpp"

namespace tercet::linear {

// Says where the answer rests on the priors, whichever sampler gave it. Throws InputError if a flat
// prior leaves a coefficient without a posterior.
void review_fit(const Regression& model, Result& result);

}  // namespace tercet::linear
