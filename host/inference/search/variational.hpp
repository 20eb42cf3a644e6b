// The top of a funnel or of a heavy-tailed peak lies far from its mass. A normal that maximises the
// evidence lower bound does not.
#pragma once

#include "host/inference/search/laplace.hpp"

namespace tercet::search {

// Moves the maximum's candidate, which must be normal, towards that optimum.
void move_to_bulk(Landscape& landscape, Maximum& maximum);

}  // namespace tercet::search
