// The peaks of a posterior along a frequency, which may stand on a floor of noise.
#pragma once

#include <span>
#include <vector>

namespace tercet {

struct Peak {
  double low;
  double high;
  double edge_weight;  // Near its two ends, where it could as well have been cut otherwise.
};

// From the heaviest down, each from valley to valley but within `lobe` of its top. At least one,
// and then those of over 0.05%, up to a hundred. Empty weights are equal.
std::vector<Peak> find_peaks(std::span<const double> values, std::span<const double> weights,
                             double lobe);

}  // namespace tercet
