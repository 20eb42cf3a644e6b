// One round of a grid's rejection sampling, in the device's memory.
#pragma once

#include "host/samplers/grid/mesh.hpp"
#include "host/stats/draws.hpp"

namespace tercet {

class Candidates {
 public:
  // The priors are those of the target's parameters, in the device's memory.
  Candidates(Device& device, const Target& target, const Prior* priors, const Mesh& mesh,
             int count);

  // Draws new ones. The job must run before keep().
  EvaluateJob<Space::collapsed> propose(u64 seed, u32 round);

  struct Kept {
    i64 draws;
    double under_density;  // The candidates that gave them, some of which the priors cut off.
  };

  // Writes draws from number `first` on, as far as there is room.
  Kept keep(Draws& draws, i64 first);

 private:
  Device& device_;
  const Prior* priors_;
  int count_;
  int linear_;
  int axes_;
  Buffer<GridCell> cells_;
  Buffer<double> running_masses_;
  Buffer<int> places_;
  Buffer<double> points_;
  Buffer<double> log_heights_;
  Buffer<Random> streams_;
  Buffer<double> log_like_;
  Buffer<double> log_prior_;
  Buffer<double> extras_;
  Buffer<double> linear_values_;
  Buffer<double> columns_;
};

}  // namespace tercet
