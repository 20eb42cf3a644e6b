// The affine-invariant ensemble sampler: each half of the walkers moves against the other half.
//
// Moves are the stretch (Goodman and Weare 2010) and differential evolution (ter Braak 2006), the
// latter sometimes at full length, which carries a walker from one mode to another.
#pragma once

#include "kernels/draw_sink.hpp"
#include "kernels/job.hpp"
#include "kernels/random.hpp"

namespace tercet {

struct MoveMix {
  double stretch;  // Probabilities. The rest are differential-evolution steps.
  double jump;
};

// A group is an ensemble. A worker owns one walker of each half, and moves them in turn.
struct EnsembleJob : JobShape {
  static constexpr Space space = Space::natural;
  static constexpr int max_walkers = 1024;

  // A walker's state: position, log density.
  TERCET_HD static constexpr int state_size(int dim) { return dim + 1; }
  TERCET_HD static constexpr int scratch_size(int dim) { return dim; }

  u64 seed;
  u32 first_step;
  int draws;
  int thin;  // Steps per draw.
  MoveMix mix;
  double* states;  // [ensemble][half][worker of the group][state_size]
  i64* accepted;   // [worker], in this launch
  DrawSink sink;

  template <class Dim, class Team>
  class Worker;
};

template <class Dim, class Team>
class EnsembleJob::Worker {
 public:
  TERCET_HD Worker(const EnsembleJob& job, int index, Dim dim, double* scratch, Team /*team*/)
      : job_(job),
        proposal_(scratch),
        evolution_scale_(2.38 / sqrt(2.0 * dim)),
        index_(index),
        member_(index % job.group_size),
        first_walker_(2 * (index - member_)),
        step_(job.first_step),
        dim_(dim) {}

  TERCET_HD const double* propose() {
    if (draw_ == job_.draws) {
      job_.accepted[index_] = accepted_;
      return nullptr;
    }
    // The four words of one block: the kind and length of move, two partners, the acceptance.
    Random random(job_.seed, Purpose::ensemble, walker(half_, member_), step_);
    const double choice = random.coarse_uniform();
    const int partner = random.below(job_.group_size);
    const double* here = state(half_, member_);
    const double* there = state(1 - half_, partner);
    const MoveMix& mix = job_.mix;
    if (choice < mix.stretch) {
      // z has density 1/sqrt(z) on [1/2, 2], and the move has the Jacobian z^(dim - 1).
      const double root = 1 + random.coarse_uniform();
      const double z = 0.5 * root * root;
      for (int i = 0; i < dim_; ++i) proposal_[i] = there[i] + z * (here[i] - there[i]);
      log_threshold_ = -(dim_ - 1) * log(z);
    } else {
      const int other = random.below(job_.group_size - 1);
      const double* from = state(1 - half_, other < partner ? other : other + 1);
      const double steps_from = mix.stretch + mix.jump;
      const double spread = 0.7 + 0.6 * (choice - steps_from) / (1 - steps_from);
      const double length = choice < steps_from ? 1 : evolution_scale_ * spread;
      for (int i = 0; i < dim_; ++i) proposal_[i] = here[i] + length * (there[i] - from[i]);
      log_threshold_ = 0;
    }
    log_threshold_ += here[dim_] + log(random.coarse_uniform());
    return proposal_;
  }

  TERCET_HD void tell(const Answer& answer) {
    double* here = state(half_, member_);
    const bool accept = answer.log_density() > log_threshold_;
    for (int i = 0; i < dim_; ++i) here[i] = select(accept, proposal_[i], here[i]);
    here[dim_] = select(accept, answer.log_density(), here[dim_]);
    accepted_ += accept ? 1 : 0;

    const bool kept = steps_since_draw_ + 1 == job_.thin;
    if (kept && job_.sink.values != nullptr) {
      for (int i = 0; i < dim_; ++i) job_.sink.write(i, walker(half_, member_), draw_, here[i]);
    }
    half_ = 1 - half_;
    if (half_ == 1) return;
    ++step_;
    steps_since_draw_ = kept ? 0 : steps_since_draw_ + 1;
    draw_ += kept ? 1 : 0;
  }

 private:
  TERCET_HD int walker(int half, int member) const {
    return first_walker_ + half * job_.group_size + member;
  }

  TERCET_HD double* state(int half, int member) const {
    return job_.states + i64{walker(half, member)} * state_size(dim_);
  }

  const EnsembleJob& job_;
  double* proposal_;
  double evolution_scale_;
  double log_threshold_ = 0;
  i64 accepted_ = 0;
  int index_;
  int member_;
  int first_walker_;
  u32 step_;
  int draw_ = 0;
  int steps_since_draw_ = 0;
  int half_ = 0;
  Dim dim_;
};

}  // namespace tercet
