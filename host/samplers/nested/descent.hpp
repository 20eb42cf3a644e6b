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
  std::size_t first_death = 0;

  void serialize(Fields& fields) {
    fields("clusters", clusters);
    fields("first_death", first_death);
  }
};

struct DescentPlan {
  int live_points;
  // A draw from the prior costs one call and a replacement many, so a run starts with this many
  // times the live points. They also find small modes that fewer would miss.
  int surplus = 16;
  bool classic = false;
  std::optional<int> moves = {};  // Of each walk.
  double dlogz = 0.01;
  u32 run = 0;  // Runs of different numbers are independent.
};

struct Descent {
  WeightedPoints dead;
  Deaths deaths;  // Without the births, which stay on the device.
  Buffer<double> births;
  std::vector<Level> levels;
  std::string_view replacement;  // The kind of move, in words.
  u32 run = 0;
  u32 first_step = 0;      // Of this run's random streams.
  double information = 0;  // H, in nats.
  double acceptance = 0;   // Of random-walk steps, or of the points tried on slices.
  // Of the new points' ranks among the survivors: standard normal if the walks are long enough.
  double insertion_z = 0;
  // The share of the prior that the first draws hit with 95% probability.
  double smallest_visible_volume = 0;
};

Descent descend(RunContext& context, const DescentPlan& plan);

}  // namespace tercet
