// The state of all ensembles, in the device's memory.
#pragma once

#include <vector>

#include "host/base/state_record.hpp"
#include "host/samplers/context.hpp"

namespace tercet {

class Walkers {
 public:
  Walkers(RunContext& context, int ensembles, int per_ensemble, MoveMix mix, Mixture mixture);

  // Places the walkers at draws from the prior.
  void start();
  void serialize(Fields& fields);

  int ensembles() const { return ensembles_; }
  int per_ensemble() const { return per_ensemble_; }
  int count() const { return ensembles_ * per_ensemble_; }
  int rungs() const { return static_cast<int>(betas_.size()); }
  u32 steps() const { return steps_; }

  void advance(int draws, int thin, const DrawSink& sink = {});

  // The share of the moves since the last call that were accepted.
  double take_acceptance();

  // Adds a ladder of temperatures, with the hot rungs drawn afresh, and gives up the jumps.
  void start_tempering();
  // Fits the ladder to the swaps since it last changed.
  void adapt_ladder();

 private:
  int state_size() const { return EnsembleJob::state_size(context_.dim()); }
  // [walker][rung][state], with fresh draws from `first_rung` on.
  Buffer<double> draw_from_prior(int rungs, int first_rung);
  // Takes the new ladder and its states, into which rung k gets old rung sources[k] unless that is
  // -1.
  void move_rungs(std::vector<double> betas, const std::vector<int>& sources,
                  Buffer<double> states);

  RunContext& context_;
  int ensembles_;
  int per_ensemble_;
  MoveMix mix_;
  Mixture mixture_;
  double log_like_spread_ = 0;
  u32 steps_ = 0;
  u32 ladder_step_ = 0;
  double moves_ = 0;
  double accepted_moves_ = 0;
  std::vector<double> betas_ = {1};
  Buffer<double> states_{context_.device()};
  Buffer<i64> accepted_{context_.device()};
  Buffer<double> swaps_{context_.device()};
};

}  // namespace tercet
