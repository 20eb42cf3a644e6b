#pragma once

#include <vector>

#include "problems/priors.hpp"

namespace tercet {

// The frequencies that a period search should cover, given at least two distinct times.
Interval default_frequency_range(std::vector<double> times);

}  // namespace tercet
