// A stretch of warm-up draws, in the device's memory.
#pragma once

#include "host/base/buffer.hpp"
#include "host/base/state_record.hpp"
#include "kernels/hamiltonian/adaptation.hpp"

namespace tercet {

// Consecutive draws of some chains, in unconstrained coordinates: [chain][iteration][dim].
struct WindowView {
  const double* positions;
  const double* gradients;
  int chains;
  int iterations;
  int dim;
  Device* device = &host_device();

  i64 draws() const { return i64{chains} * iterations; }

  WindowView of_chain(int chain) const {
    const i64 offset = i64{chain} * iterations * dim;
    return {positions + offset, gradients + offset, 1, iterations, dim, device};
  }
};

// It holds one chain of each superchain.
struct Window {
  Window(Device& device, int chains, int iterations, int dim)
      : chains(chains),
        iterations(iterations),
        dim(dim),
        positions(device, i64{chains} * iterations * dim),
        gradients(device, positions.size()) {
    positions.clear();
    gradients.clear();
  }

  WindowView view() const {
    return {positions.data(), gradients.data(), chains, iterations, dim, &positions.device()};
  }

  int chains;
  int iterations;
  int dim;
  int done = 0;
  double gradient_calls = 0;  // Of all chains.
  Buffer<double> positions;
  Buffer<double> gradients;
};

inline void serialize(Fields& fields, DualAveraging& step) {
  fields("log_step", step.log_step);
  fields("log_average", step.log_average);
  fields("log_anchor", step.log_anchor);
  fields("target", step.target);
  fields("shortfall", step.shortfall);
  fields("count", step.count);
}

inline void serialize(Fields& fields, LengthSearch& length) {
  fields("log_length", length.log_length);
  fields("log_average", length.log_average);
  fields("draws", length.draws);
  fields("jitters", length.jitters);
  fields("criteria", length.criteria);
  fields("products", length.products);
}

}  // namespace tercet
