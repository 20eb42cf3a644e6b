// Replacement in nested sampling: a copy of a survivor walks within the likelihood constraint.
#pragma once

#include "kernels/ellipsoids.hpp"
#include "kernels/job.hpp"
#include "kernels/prior.hpp"
#include "kernels/random.hpp"

namespace tercet {

struct WalkTally {
  int steps = 0;
  int accepted_steps = 0;
  int jumps = 0;
  int accepted_jumps = 0;
};

// A step is uniform in a scaled copy of the starting survivor's ellipsoid; or with `slices` it is
// uniform on a chord of that, which shrinks until a point is accepted (Neal 2003). A jump is a
// draw from the whole bound, accepted by Metropolis-Hastings, so a bound that is too small biases
// nothing; jumps move walkers between modes, whose head-counts would otherwise drift.
struct WalkJob : JobShape {
  static constexpr Space space = Space::unit;
  TERCET_HD static constexpr int scratch_size(int dim) { return 3 * dim; }

  u64 seed;
  const Prior* priors;  // Of the free parameters.
  u32 round;
  int moves;
  int moves_per_jump;  // 0 for no jumps.
  bool slices;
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
        direction_(scratch + 2 * dim),
        random_(job.seed, Purpose::walk, index, job.round),
        index_(index),
        dim_(dim) {
    const i64 start = random_.below(job.survivors);
    for (int i = 0; i < dim_; ++i) here_[i] = job.points[start * dim_ + i];
    log_like_ = job.log_like[start];
    ellipsoid_ = job.bound.choose_around(here_, random_.coarse_uniform(), dim_);
  }

  TERCET_HD const double* propose() {
    while (moves_ < job_.moves) {
      jumping_ = job_.moves_per_jump > 0 && (moves_ + 1) % job_.moves_per_jump == 0;
      jumping_ ? propose_jump() : propose_step();
      if (in_unit_cube(proposal_, dim_)) return proposal_;
      end_try(false);
    }
    const i64 slot = job_.survivors + index_;
    for (int i = 0; i < dim_; ++i) job_.points[slot * dim_ + i] = here_[i];
    job_.log_like[slot] = log_like_;
    job_.tallies[index_] = tally_;
    return nullptr;
  }

  TERCET_HD void tell(const Answer& answer) {
    bool accept = answer.log_like > job_.threshold;
    if (accept && jumping_) {
      // A jump's density is proportional to the number of ellipsoids around its target.
      const int around_here = job_.bound.count_containing(here_, dim_);
      const int around_target = job_.bound.count_containing(proposal_, dim_);
      accept = random_.coarse_uniform() * around_target < around_here;
    }
    if (accept) {
      for (int i = 0; i < dim_; ++i) here_[i] = proposal_[i];
      log_like_ = answer.log_like;
    }
    end_try(accept);
  }

 private:
  static constexpr int most_shrinks = 40;

  TERCET_HD void propose_jump() {
    const int k = job_.bound.choose(random_.coarse_uniform(), dim_);
    random_.fill_ball(proposal_, dim_);
    job_.bound.stretch(k, proposal_, dim_);
    const double* center = job_.bound.center(k, dim_);
    for (int i = 0; i < dim_; ++i) proposal_[i] += center[i];
  }

  TERCET_HD void propose_step() {
    if (shrinks_ == 0) {
      random_.fill_ball(direction_, dim_);
      job_.bound.stretch(ellipsoid_, direction_, dim_);
      if (job_.slices) {
        left_ = -2 * random_.coarse_uniform();
        right_ = left_ + 2;
      }
    }
    along_ = job_.slices ? left_ + (right_ - left_) * random_.coarse_uniform() : 1;
    for (int i = 0; i < dim_; ++i) {
      const double x = here_[i] + job_.step_scale * along_ * direction_[i];
      proposal_[i] = job_.priors[i].periodic ? x - floor(x) : x;
    }
  }

  TERCET_HD void end_try(bool accepted) {
    ++(jumping_ ? tally_.jumps : tally_.steps);
    (jumping_ ? tally_.accepted_jumps : tally_.accepted_steps) += accepted ? 1 : 0;
    if (job_.slices && !jumping_ && !accepted && ++shrinks_ < most_shrinks) {
      (along_ < 0 ? left_ : right_) = along_;
      return;
    }
    shrinks_ = 0;
    ++moves_;
  }

  const WalkJob& job_;
  double* here_;
  double* proposal_;
  double* direction_;
  Random random_;
  WalkTally tally_;
  double log_like_ = 0;
  // The ends of the slice and the point on trial, in units of the direction.
  double left_ = 0;
  double right_ = 0;
  double along_ = 0;
  int shrinks_ = 0;
  int moves_ = 0;
  int index_;
  int ellipsoid_ = 0;
  bool jumping_ = false;
  Dim dim_;
};

}  // namespace tercet
