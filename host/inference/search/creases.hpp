// Tells which draws lie in the basin of no known maximum, whatever the shape of the known ones.
//
// On the straight way from a draw to a top, the depth below that top falls as a power of the
// distance, and the power changes slowly. Where the way passes from one basin into another, the
// power jumps up. In few dimensions that crease is a valley (Ursem 1999), but in many the density
// rises on both sides of it.
#pragma once

#include "host/inference/search/laplace.hpp"

namespace tercet::search {

// A draw in the natural space, with its log density there.
struct Suspect {
  std::span<const double> point;
  double value;
  std::vector<std::size_t> neighbors;  // Among the known maxima, the likeliest first.
};

// The indices of the suspects that the sharpest creases part from all their neighbours.
std::vector<std::size_t> beyond_creases(Landscape& landscape, std::span<const Suspect> suspects,
                                        std::span<const Maximum> known, std::size_t most);

}  // namespace tercet::search
