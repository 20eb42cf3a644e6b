// Limited-memory BFGS (Nocedal 1980), for many starts at once, so that their calls form batches.
#pragma once

#include <deque>

#include "host/inference/search/landscape.hpp"

namespace tercet::search {

struct Start {
  Point point;        // In the unconstrained space.
  Point scales = {};  // Rough widths of the peak there, if they are known.
};

class Climb {
 public:
  explicit Climb(Start start);

  // Runs each climb until it converges, or `ends` says that it need not.
  static void run(Landscape& landscape, std::span<Climb> climbs,
                  const std::function<bool(const Climb&)>& ends);

  Point point;
  double value = -infinity();
  int steps = 0;
  double pace = 0;            // Its recent gain for each call.
  std::vector<Point> path;    // Its points at ever longer intervals.
  bool was_ended = false;     // By `ends`.
  bool is_blocked = false;    // Lately a step has met a wall of zero density.
  bool is_cut_short = false;  // By the limit on steps.

  // A guess at the width of the peak along each coordinate.
  Point widths() const;

 private:
  // In scaled coordinates: a step, the fall of the gradient over it, and their product.
  struct Pair {
    Point step;
    Point fall;
    double curvature;
  };

  Point trial() const;
  // Says whether it goes on.
  bool tell(double trial_value, std::span<const double> trial_gradient, int most_steps);
  bool shorten(double trial_value);
  Point diagonal() const;
  void aim();
  double narrowest() const;

  Point scales_;
  Point gradient_;
  Point direction_;
  std::deque<Pair> memory_;
  double fraction_ = 1;  // Of the direction, that is on trial.
  double radius_;        // No step is longer, so that a climb stays in a small basin.
  int failures_ = 0;
  int quiet_steps_ = 0;
  int step_at_wall_ = -10;
  int next_on_path_ = 1;
  bool has_restarted_ = false;
};

}  // namespace tercet::search
