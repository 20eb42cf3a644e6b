// The live points of a nested run, which stay in the device's memory.
#pragma once

#include <vector>

#include "host/base/buffer.hpp"
#include "kernels/reductions/unit_points.hpp"
#include "kernels/walk.hpp"

namespace tercet {

class LivePoints {
 public:
  LivePoints(Device& device, int dim)
      : points(device), log_like(device), births(device), dim_(dim), order_(device) {}

  int size() const { return static_cast<int>(log_like.size()); }

  // Both leave the new likelihoods to be filled in, and add_places() the new points too.
  void add_places(int count, double birth);
  void add_from_prior(int count, u64 seed, u32 run);

  // The log likelihoods in rising order. No point moves.
  std::vector<double> rank();

  // Appends the lowest points of the last rank() to the dead, and leaves the others in order.
  void remove_lowest(int count, Buffer<double>& dead_points, Buffer<double>& dead_births);

  // The terms of NewcomerSums. The survivors come first, and each later point has a tally.
  std::vector<double> sum_new_points(int survivors, const WalkTally* tallies) const;

  Buffer<double> points;  // [point][dim], in the unit cube.
  Buffer<double> log_like;
  Buffer<double> births;  // The threshold above which each was drawn.

 private:
  int dim_;
  Buffer<u32> order_;
};

}  // namespace tercet
