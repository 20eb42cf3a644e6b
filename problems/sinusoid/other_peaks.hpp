// Signals that a period search cannot see: outside its range of frequencies, or in harmonics that
// it lacks.
#pragma once

#include <optional>

#include "problems/sinusoid/sine_fit.hpp"

namespace tercet {

// The best peak outside the usual range, if it beats all within.
std::optional<SinePeak> peak_outside_range(const Columns& columns);

// Whether a peak outside the range is clearly better than a fit with this log likelihood.
bool outweighs(const SinePeak& outside, double log_like, const SineFit& fit, Interval range);

// Whether the residuals of so many harmonics hold the next, or a wave of twice the period, as
// eclipses of unequal depth leave.
bool lacks_harmonics(const Columns& columns, double frequency, int harmonics);

}  // namespace tercet
