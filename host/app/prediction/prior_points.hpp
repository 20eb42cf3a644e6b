#pragma once

#include "host/app/prediction/prediction.hpp"

namespace tercet {

// Fills the prediction's points with draws of equal weight. Throws InputError.
void draw_prior_points(const PriorSampler& sampler, Prediction& prediction, ThreadPool& pool,
                       Interrupt interrupt);

}  // namespace tercet
