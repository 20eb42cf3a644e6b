#pragma once

#include <vector>

namespace tercet {

// Over the whole span, which sets the cost of a scan. It matters for times in seconds.
inline constexpr double most_scanned_cycles = 3e5;

struct FrequencyRange {
  double low;
  double high;
  bool stops_at_nyquist;
  double nyquist;  // Infinite unless the times are regular.
};

// The frequencies that a period search should cover, given at least two distinct times. The
// stronger the signal may be, the smaller the irregularities that can tell aliases apart.
FrequencyRange default_frequency_range(std::vector<double> times, double signal_to_noise = 1);

}  // namespace tercet
