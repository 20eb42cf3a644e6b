// Nested sampling proper (Skilling 2006), with many deaths in each round.
#pragma once

#include <vector>

#include "host/samplers/context.hpp"
#include "host/samplers/nested/clusters.hpp"
#include "host/samplers/nested/weighted_points.hpp"

namespace tercet {

// The clusters of the live points at one stage, and the posterior mass that died before the next.
struct Level {
  std::vector<Cluster> clusters;
  double mass = 0;
};

struct Descent {
  WeightedPoints dead;
  std::vector<Level> levels;
  int live_points = 0;
  double information = 0;  // H, in nats.
  double acceptance = 0;   // Of random-walk steps.
};

Descent descend(RunContext& context);

}  // namespace tercet
