// Looks for tails that the reference hardly covers.
//
// A chain enters such a tail as rarely as it leaves it, so chains and importance draws may both
// miss it. A scout's target is q w^2, whose mass is the variance of the weights, so it is drawn
// there.
#pragma once

#include "host/samplers/smc/population.hpp"

namespace tercet::smc {

struct UncoveredTail {
  int part;
  Particles draws;
  bool needs_part;  // Otherwise the part's own map should take the draws in.
};

// A trap is a tail that ordinary chains are slow to leave, or seldom reach, and so would not show.
std::vector<UncoveredTail> find_uncovered(Population& population, bool only_traps);

}  // namespace tercet::smc
