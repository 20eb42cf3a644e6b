// What the search for modes (host/inference/search/) tells the samplers.
#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "host/stats/transport/map.hpp"

namespace tercet {

// A place that may hold posterior mass, in the unconstrained space. Most are Laplace approximations
// at maxima. Several may lie in one mode, as they do along a ridge.
struct Candidate {
  TransportMap map;
  double log_mass;             // A rough estimate of its part of the evidence.
  double log_density;          // At its centre.
  double misfit = infinity();  // The variance of ln (posterior / map). A wall makes it infinite.
  bool is_in_bulk = false;     // It was moved there from the maximum.
  int round = 0;               // Of the search, which found it.
  bool is_follower = false;    // No valley parts it from a heavier one.

  // As at a wall or in the neck of a funnel.
  bool is_rough() const { return misfit > 3 + 0.05 * map.dim(); }
  // The most that its log mass could really be.
  double most_log_mass() const {
    return log_mass + std::min((is_in_bulk ? 2 : 10) * misfit, 20 + 2.0 * map.dim());
  }
};

// Hardly any draw of a standard normal has a larger squared radius.
inline double squared_bulk_radius(int dim) { return dim + 6 * std::sqrt(dim) + 6; }

// The end of a climb, at which no normal approximation was made or fits. Its mass is unknown.
struct Summit {
  std::vector<double> point;
  double log_density;
};

struct ModeSearch {
  std::vector<Candidate> candidates;  // By falling mass.
  std::vector<Summit> summits;
  int modes = 0;            // Peaks that matter, and do not overlap.
  bool has_floor = false;   // A broad slab beside them, or the mouth of a funnel.
  double information = 0;   // In nats, as the first candidate gives it.
  double finite_share = 1;  // Of the prior, where the likelihood is not zero.
  i64 prior_draws = 0;
  int rounds = 0;
  bool is_complete = false;  // Its last round found nothing new.

  // N draws hit a region of 3 / N of the prior with 95% probability.
  double smallest_basin() const { return 3.0 / static_cast<double>(prior_draws); }
};

}  // namespace tercet
