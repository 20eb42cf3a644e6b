// Launches the sweeps of kernels/gibbs/tall.hpp: a chain is a SIMD lane, or a team on a GPU.
#pragma once

#include "cuda/gpu.hpp"
#include "host/models/linear/device_arrays.hpp"
#include "host/models/linear/regression.hpp"
#include "kernels/gibbs/tall.hpp"

namespace tercet::linear {

// With fewer effective draws in each chain, R-hat would decide the length of the run.
inline constexpr double gpu_ess_per_chain = 200;

// Half of a triangle's column is zeros, so the team that sweeps a chain is sized for the other
// half.
inline int team_size_of(int coefficients) { return team_size_for((coefficients + 1) / 2); }

class TallSweeps {
 public:
  // `states` has a row for each chain. It and the arrays of the sweep must outlive this object.
  // `gpu` is the device itself, if that is one.
  TallSweeps(Device& device, Gpu* gpu, const Regression& model, const TallSweep& sweep,
             Matrix& states);

  int draws_per_slice() const;
  void advance(u32 first, int draws, const DrawSink& sink);
  // Brings the host's copy of the states up to date.
  void fetch_states() { states_.fetch(); }

  // Throws DeviceError unless the GPU matches the CPU on two draws of the first four chains.
  static void require_same(Gpu& gpu, const Regression& model, const TallSweep& sweep,
                           ConstBlock states);

 private:
  void advance_in_teams();
  double thread_operations() const;
  double seconds_per_draw() const;

  Device& device_;
  Gpu* gpu_;
  DeviceArrays arrays_;
  Mirror<double> states_;
  Buffer<double> scratch_;
  AdvanceChains kernel_;
};

}  // namespace tercet::linear
