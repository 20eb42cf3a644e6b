// Ways to find points that lie uphill of a mode that is not yet known.
#pragma once

#include <set>

#include "host/inference/search/laplace.hpp"

namespace tercet::search {

using Starts = std::vector<Start>;

// The draws whose density is furthest above what the known maxima predict, however low it is; and
// of the `probed` most surprising, those that a crease parts from the known maxima.
Starts find_surprises(Landscape& landscape, const PriorDraws& draws, std::span<const Maximum> known,
                      std::size_t probed, std::size_t most);

// Draws about the maximum at several scales, which stand out from the others of their scale. That
// finds a spike on its slope.
Starts zoom_in(Landscape& landscape, const Maximum& maximum, int draws_per_scale);

// Redraws each coordinate in turn from its prior, holding the rest. Along a rugged one, such as a
// period, it takes enough draws to hit a peak as narrow as the maximum's own many times.
struct ScanSizes {
  int usual;
  int least_rugged;
  int most_rugged;
  int most_level;  // Where the likelihood is merely level away from the maximum.
};

struct Scanned {
  Starts starts;
  std::set<int> rugged;  // Coordinates.
};

Scanned scan_coordinates(Landscape& landscape, const Maximum& maximum, ScanSizes sizes);

// Pairs of coordinates to exchange.
using Swap = std::vector<std::pair<int, int>>;

// Every pair but `kept` changes places.
Point exchanged(Point values, const Swap& swap, std::pair<int, int> kept = {});

// Of neighbouring groups of like parameters, such as those of two planets.
std::vector<Swap> possible_swaps(std::span<const Prior> priors, std::size_t most);

// Those under which the density at the maximum stays highest.
std::vector<Swap> likely_symmetries(Landscape& landscape, const Maximum& maximum,
                                    std::size_t most_tried);
Start swapped(const Landscape& landscape, const Maximum& maximum, const Swap& swap);

// A period that is kept in order cannot pass its neighbours on the way to a better peak. In these
// starts, groups have handed their peaks on, so that the weakest is free in each place of the
// order.
Starts hand_over_peaks(Landscape& landscape, const Maximum& maximum, const std::set<int>& rugged,
                       std::size_t most_swaps);

}  // namespace tercet::search
