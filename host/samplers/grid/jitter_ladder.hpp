// The few jitters at which a period search tries every frequency.
#pragma once

#include <vector>

#include "host/base/parameter.hpp"
#include "problems/spectrum/row_weights.hpp"

namespace tercet {

struct Rung {
  double natural;  // The jitter, in its prior's natural coordinate.
  double square;
  double log_prior;
  double log_volume;  // The stretch of the natural coordinate that it stands for.
  double margin;      // By how much the log density may pass its own nearby.
  double fall = 0;    // In the Gauss rule: of the log density without a signal, from its top.
};

// Without a signal the jitter's posterior lies within a box. A weak signal only tilts it, so the
// Gauss rule of that posterior integrates over the jitter. A strong one lowers the jitter further.
struct JitterLadder {
  std::vector<Rung> rungs;  // From the top: the Gauss rule, the box's low edge, and those below.
  int rule_size;
  bool reaches_below;  // Whether the prior goes on below the box.
  Interval box;
  double quiet_log_density;  // The highest without a signal.
};

// `jitter` is null if it is fixed.
JitterLadder build_ladder(const TimeSeries& series, const RowWeights& weights,
                          const Parameter* jitter);

// The range of the jitter's square that a grid covers.
Interval jitter_squares(const Parameter* jitter);

}  // namespace tercet
