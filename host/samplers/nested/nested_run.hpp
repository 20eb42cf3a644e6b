// One run of nested sampling (Skilling 2006), with many deaths in each round.
#pragma once

#include <vector>

#include "host/samplers/weighted_points.hpp"
#include "host/stats/mixture/mixture.hpp"

namespace tercet {

// How a new live point is made from a survivor.
struct Replacement {
  std::string_view name;
  int moves_per_jump;  // A jump is a draw from the bounding ellipsoids. With 0 there are none.
  bool slices;
  int most_moves;
};

struct NestedChoices {
  int live_points;
  // A draw from the prior costs one call and a replacement many, so a run starts with this many
  // times the live points. They also find small modes that fewer would miss.
  int surplus = 16;
  int rounds_per_generation = 2;  // The live points over the deaths of a round.
  Replacement (*replacement)(int dim) = usual_replacement;
  std::optional<int> moves = {};  // Of each walk. Without it they follow the jumps' acceptance.
  double step_gain = 2;           // How fast the walks' step size follows their acceptance.
  double dlogz = 0.01;
  bool ends_with_importance_draws = true;
  u32 run = 0;  // Runs of different numbers are independent.

  static Replacement usual_replacement(int dim);
};

// The usual or the classic preset, with the user's options. Throws InputError.
NestedChoices nested_choices(const Settings& settings);

// The clusters of the live points at one likelihood threshold, and the posterior mass that died
// before the next.
struct Level {
  std::vector<Cluster> clusters;
  double mass = 0;
  std::size_t first_death = 0;

  void serialize(Fields& fields) {
    fields("clusters", clusters);
    fields("first_death", first_death);
  }
};

struct NestedRun {
  WeightedPoints dead;
  Deaths deaths;  // Without the births, which stay on the device.
  Buffer<double> births;
  std::vector<Level> levels;
  double information = 0;  // H, in nats.
  double acceptance = 0;   // Of random-walk steps, or of the points tried on slices.
  // Of the new points' ranks among the survivors: standard normal if the walks are long enough.
  double insertion_z = 0;
};

NestedRun sample_nested(RunContext& context, const NestedChoices& choices);

// `peaks`, and components that cover the run's posterior. A posterior is a mixture of uniform
// densities on its likelihood's level sets, which the levels' clusters describe.
Components components_of(const NestedRun& run, int dim, Components peaks);

}  // namespace tercet
