// The default range of a period search, and what lies outside it.
#pragma once

#include <optional>

#include "host/models/setup.hpp"
#include "host/stats/result.hpp"
#include "problems/sinusoid/sine_fit.hpp"

namespace tercet {

// Once the user's priors are applied. If f keeps its default and a peak above that fits better, the
// range grows to hold it. A peak that it cannot hold goes to the likelihood, for the verdict.
void widen_period_search(Setup& setup);

// The same search on its usual range, if that was widened. Older checkpoints hold such runs.
std::optional<Setup> before_widening(const Setup& setup);

// Adds a finding if the peak beats the result's best fit.
void judge_against_peak(const Setup& setup, const SinePeak& outside, Result& result);

}  // namespace tercet
