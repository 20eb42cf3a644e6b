// Normal approximations at the ends of climbs.
#pragma once

#include "host/inference/search/climb.hpp"
#include "host/samplers/mode_search.hpp"

namespace tercet::search {

// A Hessian costs the square of the dimension in calls, or its cube in arithmetic.
inline constexpr int most_correlated_parameters = 200;

// A maximum with less misfit is a normal peak, and not the neck of a funnel.
inline constexpr double least_misfit_of_neck = 0.25;

struct Maximum {
  Candidate candidate;
  Point widths;  // Along each coordinate, with the others held.
  Point top;     // Where the climb ended, which need not be the candidate's centre.
  double top_value;
  int hits = 1;
};

// Where the result fits badly, as in the neck of a funnel, it moves back along the climb's path to
// where density times volume is greatest, as Pathfinder does (Zhang et al. 2022).
Maximum laplace_maximum(Landscape& landscape, const Climb& climb);

// With fewer calls, for one that is too low to matter.
Maximum sketch_maximum(Landscape& landscape, const Climb& climb);

// The log density of y under the posterior, through the map.
std::vector<double> log_densities_in(Landscape& landscape, const TransportMap& map,
                                     std::span<const double> ys);

// ln (posterior / map) at draws of the map, in rising order.
std::vector<double> log_ratios_under(Landscape& landscape, const TransportMap& map, double sd,
                                     int draws);

}  // namespace tercet::search
