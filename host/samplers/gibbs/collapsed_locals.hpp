// Moves of the horseshoe's local scales with all shrunk coefficients integrated out, so that the
// others adjust at once as a predictor enters the model, leaves it, or takes another's place.
#pragma once

#include "host/samplers/gibbs/wide_step.hpp"

namespace tercet::linear {

// Whether every step tries every predictor. With many rows that would cost too much.
bool collapses_all_locals(const Regression& model);

// `precision` is the inverse of the rows' covariance from the noise and the cold coefficients. It
// ends with an exact draw of the shrunk coefficients. In warm-up it also picks the favourites.
void move_collapsed_locals(const WideData& data, WideState& state, Matrix precision,
                           bool is_warm_up, LaneRandom<double>& random);

}  // namespace tercet::linear
