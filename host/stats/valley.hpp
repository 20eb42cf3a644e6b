// Finds the deepest valley in the density of points on a line.
#pragma once

#include <cstddef>
#include <span>

namespace tercet::diagnostics {

// The fewest distinct values that make a mode.
inline constexpr std::size_t smallest_side = 12;

struct Valley {
  double position = 0;
  double strength = 0;  // Its depth over the depth required: above 1, it separates modes.
};

struct LineProfile {
  Valley deepest;
  std::size_t distinct_values = 0;
};

// `values` come in the order drawn, which shows how often the sampler crossed a valley.
LineProfile profile_line(std::span<const double> values);

}  // namespace tercet::diagnostics
