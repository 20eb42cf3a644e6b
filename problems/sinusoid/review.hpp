// The default range of a period search, what lies outside it, and the shape of the curve.
#pragma once

#include "problems/fit_review.hpp"

namespace tercet {

// If f keeps its default and a peak above that fits better, the range grows to hold it. A peak that
// it cannot hold goes to the verdict.
Review finish_period_search(Setup& setup, const Data& data);

// The same search on its usual range, if that was widened.
std::optional<Setup> before_widening(const Setup& setup, const Data& data);

}  // namespace tercet
