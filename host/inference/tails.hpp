// Posteriors whose tails are too heavy to have a mean, or to be a distribution at all.
#pragma once

#include "host/samplers/context.hpp"

namespace tercet {

// A finding if the density does not fall off along a parameter with a flat prior, or the draws have
// run off along a ridge. It needs RunContext::mode_search.
std::optional<Finding> judge_propriety(RunContext& context, const Result& result);

// Takes the mean and sd, or only the sd, from each column whose tail is too heavy to have them. The
// draws must be on the host, with these names.
void review_moments(std::span<const std::string> names, Result& result);

}  // namespace tercet
