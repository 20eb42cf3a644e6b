// A period search's first look. The range of f is cut into narrow strips, and a non-uniform FFT
// gives the likelihood in the middle of each, on every rung of the jitter's ladder.
#pragma once

#include <optional>
#include <vector>

#include "host/samplers/context.hpp"
#include "host/samplers/grid/jitter_ladder.hpp"

namespace tercet {

// Logarithms are less the ladder's density without a signal, and include the priors.
struct Strip {
  float log_mass;     // By the Gauss rule.
  float log_ceiling;  // On the density within the box.
  float log_below;    // A bound on the mass below the box.
  float log_guess;    // Of the whole mass, however strong the signal.
  float rule_error;   // Of the Gauss rule, as a share of the mass.
  // The times can hardly tell the model's terms apart, so a cusp may lie between two strips.
  bool is_degenerate;
};

struct Strips {
  Prior prior;  // Of f.
  Interval range;
  JitterLadder ladder;
  std::vector<Strip> all;

  // In the prior's natural coordinate. A strip's middle is at its index plus a half.
  double place(double index) const;
};

// The jitter of a period search if it is free, or null.
const Parameter* free_jitter(const Target& target);

// Nothing if the model is not the sinusoid, or if its grid needs no such help or cannot use it.
// Throws GridRefusal.
std::optional<Strips> scan_strips(RunContext& context);

}  // namespace tercet
