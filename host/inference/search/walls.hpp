// A climb stops where it meets a wall of zero density, which may be far from the top.
#pragma once

#include "host/inference/search/climb.hpp"

namespace tercet::search {

// Adds the walls that block this climb to the landscape, and climbs on under their barrier. One
// that was cut short goes on too, while it is below `enough`.
Climb finish_climb(Landscape& landscape, Climb climb, double enough);

}  // namespace tercet::search
