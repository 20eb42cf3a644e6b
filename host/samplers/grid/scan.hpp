// A period's peak can fill a millionth of its range, where blind exploration misses it. With the
// amplitudes integrated out, the grid finds every peak, and offers them to the other samplers.
#pragma once

#include <vector>

#include "host/samplers/context.hpp"
#include "host/stats/mixture/clusters.hpp"

namespace tercet {

struct Scan {
  std::vector<Cluster> peaks;  // In the unit cube. A share is of the posterior.
  double least_log_z = -infinity();
  Draws nodes;  // Weighted, and exact but for the share that the amplitudes' priors cut.
  double cut = 0;
  Findings findings;  // If there are too many peaks to do without a scan, and none was possible.
};

// Empty for a model with no scanned parameter.
Scan scan_for_peaks(RunContext& context);

// Findings if a result's evidence or peaks are more than four of their errors from the scan's.
Findings compare_with_scan(const Scan& scan, const Target& target, Result& result);

}  // namespace tercet
