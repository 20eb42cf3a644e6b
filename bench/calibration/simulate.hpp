// Data sets of varied size, cadence and signal strength.
#pragma once

#include "host/models/setup.hpp"

namespace tercet {

// 15 to 120 points over 20 to 300 days: nightly, in seasons or at random, with a signal-to-noise
// ratio from 3 to 30. Odd seeds have the reference priors; even ones an offset, a jitter, Julian
// dates and the priors scaled from the data.
Setup simulate_sinusoid(u64 seed);

// 20 to 2,000 supernovae out to a redshift of 0.5 to 2, for lcdm with odd seeds and else wcdm.
Setup simulate_supernovae(u64 seed);

}  // namespace tercet
