// The affine-invariant ensemble sampler: each half of the walkers moves against the other half.
//
// Moves are the stretch (Goodman and Weare 2010); differential evolution (ter Braak 2006),
// sometimes at full length, which leaps between occupied modes; and independent draws from a
// mixture, which also reach empty ones. With a ladder of temperatures each walker has a copy on
// every rung, and even and odd pairs of rungs swap in turn (Syed et al. 2022).
#pragma once

#include "kernels/draw_sink.hpp"
#include "kernels/job.hpp"
#include "kernels/mixture.hpp"
#include "kernels/prior.hpp"
#include "kernels/random.hpp"

namespace tercet {

// Probabilities. The rest are differential-evolution steps.
struct MoveMix {
  double stretch = 0;
  double leap = 0;
  double jump = 0;  // Only without tempering.
};

// A group is an ensemble. A worker owns one walker of each half, with all its rungs, so that swaps
// need no barrier of their own.
struct EnsembleJob : JobShape {
  static constexpr Space space = Space::natural;
  static constexpr int max_walkers = 1024;

  // A state: position, log likelihood, log prior.
  TERCET_HD static constexpr int state_size(int dim) { return dim + 2; }
  TERCET_HD static constexpr int scratch_size(int dim) { return dim + 3; }

  u64 seed;
  const Prior* priors;  // Of the free parameters.
  u32 first_step;
  int draws;
  int thin;  // Steps per draw.
  MoveMix mix;
  Mixture mixture;
  int rungs;
  const double* betas;  // The likelihood's power on each rung, falling from 1.
  double* states;       // [ensemble][half][worker of the group][rung][state_size]
  i64* accepted;        // [worker]: moves on the first rung, in this launch.
  double* swaps;        // [worker][rung]: added to, the chances of a swap with the next rung.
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

        index_(index),
        member_(index % job.group_size),
        first_walker_(2 * (index - member_)),
        step_(job.first_step),
        dim_(dim) {
    density_at(0) = density_at(1) = 0;
  }

  TERCET_HD const double* propose() {
    if (draw_ == job_.draws) {
      job_.accepted[index_] = accepted_;
      return nullptr;
    }
    Random random = stream(rung_);
    double threshold = random.coarse_uniform();
    log_threshold_ = 0;
    proposed_density() = 0;
    const MoveMix& mix = job_.mix;
    const double choice = random.coarse_uniform();
    const double steps_from = mix.jump + mix.stretch + mix.leap;
    follows_prior_ = job_.betas[rung_] == 0 || choice < mix.jump;
    if (follows_prior_) {
      threshold *= propose_jump(random);
    } else if (choice < mix.jump + mix.stretch) {
      propose_stretch(random);
    } else {
      const double spread = 0.7 + 0.6 * (choice - steps_from) / (1 - steps_from);
      propose_evolution(random, choice < steps_from ? 1 : spread * (2.38 / sqrt(2.0 * dim_)));
    }
    log_threshold_ += log(threshold);
    return proposal_;
  }

  TERCET_HD void tell(const Answer& answer) {
    double* here = state(half_, member_, rung_);
    const double prior_gain = follows_prior_ ? 0 : answer.log_prior - here[dim_ + 1];
    // Zero likelihood makes this NaN at beta = 0, and so is refused there too.
    const bool accept =
        job_.betas[rung_] * (answer.log_like - here[dim_]) + prior_gain > log_threshold_;
    for (int i = 0; i < dim_; ++i) here[i] = select(accept, proposal_[i], here[i]);
    here[dim_] = select(accept, answer.log_like, here[dim_]);
    here[dim_ + 1] = select(accept, answer.log_prior, here[dim_ + 1]);
    accepted_ += accept && rung_ == 0 ? 1 : 0;
    density_at(half_) = select(accept, proposed_density(), density_at(half_));
    if (++rung_ < job_.rungs) return;
    rung_ = 0;
    swap_rungs();
    end_half_step();
  }

 private:
  // The mixture's density at the two walkers and at the proposal, or 0 where it is not known.
  TERCET_HD double& density_at(int half) const { return proposal_[dim_ + half]; }
  TERCET_HD double& proposed_density() const { return proposal_[dim_ + 2]; }

  TERCET_HD int walker(int half, int member) const {
    return first_walker_ + half * job_.group_size + member;
  }

  TERCET_HD double* state(int half, int member, int rung) const {
    return job_.states + (i64{walker(half, member)} * job_.rungs + rung) * state_size(dim_);
  }

  TERCET_HD Random stream(int part) const {
    return {job_.seed, Purpose::ensemble, static_cast<u32>(walker(half_, member_)), step_,
            static_cast<u32>(part) << 16};
  }

  // z has density 1/sqrt(z) on [1/2, 2], and the move has the Jacobian z^(dim - 1).
  TERCET_HD void propose_stretch(Random& random) {
    const double* here = state(half_, member_, rung_);
    const double* there = state(1 - half_, random.below(job_.group_size), rung_);
    const double root = 1 + random.coarse_uniform();
    const double z = 0.5 * root * root;
    for (int i = 0; i < dim_; ++i) proposal_[i] = there[i] + z * (here[i] - there[i]);
    log_threshold_ -= (dim_ - 1) * log(z);
  }

  TERCET_HD void propose_evolution(Random& random, double length) {
    const int partner = random.below(job_.group_size);
    const int other = random.below(job_.group_size - 1);
    const double* here = state(half_, member_, rung_);
    const double* to = state(1 - half_, partner, rung_);
    const double* from = state(1 - half_, other < partner ? other : other + 1, rung_);
    for (int i = 0; i < dim_; ++i) {
      const Prior& prior = job_.priors[i];
      const double difference = to[i] - from[i];
      proposal_[i] = prior.periodic
                         ? prior.wrap(here[i] + length * prior.wrap(difference, 0), prior.center)
                         : here[i] + length * difference;
    }
  }

  // Independent of the ensemble: from the mixture, or on the hottest rung from the prior.
  // Returns the density of this jump over that of the jump back, beside the prior's.
  TERCET_HD double propose_jump(Random& random) {
    if (rung_ > 0) {
      for (int i = 0; i < dim_; ++i) proposal_[i] = job_.priors[i].from_unit(random.uniform());
      return 1;
    }
    const double* here = state(half_, member_, 0);
    if (density_at(half_) == 0) {
      for (int i = 0; i < dim_; ++i) proposal_[i] = job_.priors[i].to_unit(here[i]);
      density_at(half_) = job_.mixture.density(proposal_, dim_);
    }
    job_.mixture.draw(random, proposal_, dim_);
    const bool inside = in_unit_cube(proposal_, dim_);
    proposed_density() = inside ? job_.mixture.density(proposal_, dim_) : infinity();

    for (int i = 0; i < dim_; ++i)
      proposal_[i] = inside ? job_.priors[i].from_unit(proposal_[i]) : here[i];
    return proposed_density() / density_at(half_);
  }

  TERCET_HD void swap_rungs() {
    Random random = stream(job_.rungs);
    for (int rung = static_cast<int>(step_ % 2); rung + 1 < job_.rungs; rung += 2) {
      double* cold = state(half_, member_, rung);
      double* hot = cold + state_size(dim_);
      const double gain = (job_.betas[rung] - job_.betas[rung + 1]) * (hot[dim_] - cold[dim_]);
      const double chance = exp(smaller(larger(gain, -50.0), 0.0));
      job_.swaps[i64{index_} * job_.rungs + rung] += chance;
      if (random.coarse_uniform() >= chance) continue;
      for (int i = 0; i < state_size(dim_); ++i) {
        const double held = cold[i];
        cold[i] = hot[i];
        hot[i] = held;
      }
    }
  }

  TERCET_HD void end_half_step() {
    const bool kept = steps_since_draw_ + 1 == job_.thin;
    if (kept && job_.sink.values != nullptr) {
      const double* here = state(half_, member_, 0);
      for (int i = 0; i < dim_; ++i) {
        job_.sink.write(i, walker(half_, member_), draw_, job_.priors[i].value(here[i]));
      }
      if (job_.sink.traits > 0)
        job_.sink.write(dim_ + trait_log_like, walker(half_, member_), draw_, here[dim_]);
    }
    half_ = 1 - half_;

    if (half_ == 1) return;
    ++step_;
    steps_since_draw_ = kept ? 0 : steps_since_draw_ + 1;
    draw_ += kept ? 1 : 0;
  }

  const EnsembleJob& job_;
  double* proposal_;

  double log_threshold_ = 0;
  u32 accepted_ = 0;
  int index_;
  int member_;
  int first_walker_;
  u32 step_;
  int draw_ = 0;
  int steps_since_draw_ = 0;
  int half_ = 0;
  int rung_ = 0;
  bool follows_prior_ = false;  // The proposal's density holds the prior, which then cancels.
  Dim dim_;
};

}  // namespace tercet
