// Runs any kernel of kernels/ on the simulated device.
#pragma once

#include "kernels/team.hpp"

namespace tercet::simulated {

// The threads of one team, of which one runs at a time.
class Lockstep {
 public:
  virtual ~Lockstep() = default;
  virtual int rank() const = 0;
  virtual void barrier() = 0;
  // Gives each thread the part of the one whose rank differs by these bits.
  virtual double exchange(double part, int distance) = 0;
};

// It does what a warp's team does, in the same order.
struct Team {
  Lockstep* threads;  // Null for a team of one.
  int width;

  int rank() const { return width > 1 ? threads->rank() : 0; }
  int size() const { return width; }

  void barrier() const {
    if (width > 1) threads->barrier();
  }

  template <class Fold>
  double fold(double part) const {
    for (int distance = width / 2; distance > 0; distance /= 2) {
      const double other = threads->exchange(part, distance);
      part = (rank() & distance) == 0 ? Fold::join(part, other) : Fold::join(other, part);
    }
    return part;
  }

  double sum(double part) const { return fold<Add>(part); }
};

// What a KernelHandle of the simulated device points to.
using KernelFunction = void(const void* kernel, i64 index, const Team& team);

template <class Kernel>
void run_kernel(const void* kernel, i64 index, const Team& team) {
  call_kernel(*static_cast<const Kernel*>(kernel), index, team);
}

}  // namespace tercet::simulated
