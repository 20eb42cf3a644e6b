// What the default priors of a period search take from the data.
#pragma once

#include <vector>

#include "host/io/columns.hpp"
#include "problems/sinusoid/frequency_range.hpp"

namespace tercet {

// The sd of the amplitudes and the offset, and the largest jitter, in units of scale_of().
inline constexpr double prior_widths = 2;
// In the same units. Below it rounding spoils a chi-squared, so it stands in for absent errors.
inline constexpr double least_scatter = 1e-6;

double mean_of(const std::vector<double>& values);

// So that a printed prior is exactly the one in force.
double to_digits(double value, int digits);

// Of the data's scatter, or of their errors if those are larger.
double scale_of(const Columns& columns);

// Its ends are rounded for printing.
FrequencyRange usual_frequencies(const Columns& columns);

}  // namespace tercet
