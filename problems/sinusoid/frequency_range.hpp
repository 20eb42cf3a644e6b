#pragma once

#include <vector>

namespace tercet {

struct FrequencyRange {
  double low;
  double high;
  bool stops_at_nyquist;
};

// The frequencies that a period search should cover, given at least two distinct times. The
// stronger the signal may be, the smaller the irregularities that can tell aliases apart.
FrequencyRange default_frequency_range(std::vector<double> times, double signal_to_noise = 1);

}  // namespace tercet
