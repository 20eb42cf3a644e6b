// The state of all ensembles, in the backend's memory.
#pragma once

#include <vector>

#include "host/samplers/context.hpp"
#include "host/samplers/state/record.hpp"

namespace tercet {

class Walkers {
 public:
  Walkers(RunContext& context, int ensembles, int per_ensemble, MoveMix mix, Mixture mixture);

  // At draws from the prior.
  void start();
  void name_state(Fields& fields);

  int ensembles() const { return ensembles_; }
  int per_ensemble() const { return per_ensemble_; }
  int count() const { return ensembles_ * per_ensemble_; }
  int rungs() const { return static_cast<int>(betas_.size()); }
  u32 steps() const { return steps_; }

  void advance(int draws, int thin, const DrawSink& sink = {});

  // Since the last call.
  double take_acceptance();

  // Adds a ladder of temperatures, with the hot rungs drawn afresh, and gives up the jumps.
  void start_tempering();
  // Fits the ladder to the swaps since it last changed.
  void adapt_ladder();

 private:
  double* state(int walker, int rung);
  void fill_rungs_from_prior(int first_rung);
  // Each new rung takes the states of the nearest old one that is not colder.
  void set_ladder(const std::vector<double>& betas);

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
  Shared<double> betas_;
  Shared<double> states_;
  Shared<i64> accepted_;
  Shared<double> swaps_;
};

}  // namespace tercet
