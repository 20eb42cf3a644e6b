// Replacement in nested sampling: a copy of a survivor walks within the likelihood constraint.
#pragma once

#include "kernels/ellipsoids.hpp"
#include "kernels/job.hpp"
#include "kernels/random.hpp"

namespace tercet {

struct WalkTally {
  int steps = 0;
  int accepted_steps = 0;
  int jumps = 0;
  int accepted_jumps = 0;
};

// A step is uniform in a scaled copy of the starting survivor's ellipsoid. A jump is a draw from
// the whole bound, accepted by Metropolis-Hastings, so a bound that is too small biases nothing;
// jumps move walkers between modes, whose head-counts would otherwise drift.
struct WalkJob : JobShape {
  static constexpr Space space = Space::unit;
  TERCET_HD static constexpr int scratch_size(int dim) { return 2 * dim; }

  u64 seed;
  u32 round;
  int moves;
  bool jumps;  // Whether every second move is one.
  double step_scale;
  double threshold;
  EllipsoidSet bound;  // Weighted by volume.
  // The live points: the survivors, and after them one new point from each worker.
  int survivors;
  double* points;
  double* log_like;
  WalkTally* tallies;

  template <class Dim, class Team>
  class Worker;
};

template <class Dim, class Team>
class WalkJob::Worker {
 public:
  TERCET_HD Worker(const WalkJob& job, int index, Dim dim, double* scratch, Team /*team*/)
      : job_(job),
        here_(scratch),
        proposal_(scratch + dim),
        random_(job.seed, Purpose::walk, index, job.round),
        index_(index),
        dim_(dim) {
    const i64 start = random_.below(job.survivors);
    for (int i = 0; i < dim_; ++i) here_[i] = job.points[start * dim_ + i];
    log_like_ = job.log_like[start];
    ellipsoid_ = job.bound.choose_around(here_, random_.coarse_uniform(), dim_);
  }

  TERCET_HD const double* propose() {
    while (tally_.steps + tally_.jumps < job_.moves) {
      jumping_ = job_.jumps && tally_.jumps < tally_.steps;
      ++(jumping_ ? tally_.jumps : tally_.steps);
      const EllipsoidSet& bound = job_.bound;
      random_.fill_ball(proposal_, dim_);
      if (jumping_) {
        const int k = bound.choose(random_.coarse_uniform(), dim_);
        bound.place(k, bound.center(k, dim_), 1, proposal_, dim_);
      } else {
        bound.place(ellipsoid_, here_, job_.step_scale, proposal_, dim_);
      }
      if (in_unit_cube(proposal_, dim_)) return proposal_;
    }
    const i64 slot = job_.survivors + index_;
    for (int i = 0; i < dim_; ++i) job_.points[slot * dim_ + i] = here_[i];
    job_.log_like[slot] = log_like_;
    job_.tallies[index_] = tally_;
    return nullptr;
  }

  TERCET_HD void tell(const Answer& answer) {
    if (!(answer.log_like > job_.threshold)) return;
    if (jumping_) {
      // A jump's density is proportional to the number of ellipsoids around its target.
      const int around_here = job_.bound.count_containing(here_, dim_);
      const int around_target = job_.bound.count_containing(proposal_, dim_);
      if (random_.coarse_uniform() * around_target >= around_here) return;
    }
    ++(jumping_ ? tally_.accepted_jumps : tally_.accepted_steps);
    for (int i = 0; i < dim_; ++i) here_[i] = proposal_[i];
    log_like_ = answer.log_like;
  }

 private:
  const WalkJob& job_;
  double* here_;
  double* proposal_;
  Random random_;
  WalkTally tally_;
  double log_like_ = 0;
  int index_;
  int ellipsoid_ = 0;
  bool jumping_ = false;
  Dim dim_;
};

}  // namespace tercet
