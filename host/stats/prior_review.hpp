// What a finished posterior says of its priors.
#pragma once

#include "host/base/target.hpp"
#include "host/stats/result.hpp"

namespace tercet {

// Lists and notes the parameters that the data leave unconstrained, tie together, or press against
// an edge. The last is a finding if the prior was scaled from the data.
void review_priors(const Target& target, Result& result);

// Notes whether the result's parameter i is pressed against an edge of its prior, or pulled far
// from the mean of a normal one.
void review_edges(const Parameter& parameter, int i, Result& result);

// Only the edges of priors scaled from the data, and not those that are listed already.
void review_scaled_edges(const Target& target, Result& result);

// For a posterior with one mode under a default prior: a finding if the data want the parameter
// beyond an edge that is not natural.
std::optional<Finding> judge_crushing(const Parameter& parameter, const Marginal& marginal);

}  // namespace tercet
