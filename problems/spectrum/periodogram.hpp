// A fast first look at millions of frequencies.
#pragma once

#include <span>
#include <vector>

#include "host/base/priors.hpp"

namespace tercet {

struct PeriodogramPeak {
  double frequency;
  double power;
};

// Frequencies for each 1 / T, where T is the time span.
inline constexpr double periodogram_oversampling = 3;

// The highest peaks of |sum of values exp(2 pi i f t)|^2 in the range, highest first. Powers are
// good to a few percent.
std::vector<PeriodogramPeak> highest_peaks(std::span<const double> times,
                                           std::span<const double> values, Interval range,
                                           std::size_t count);

}  // namespace tercet
