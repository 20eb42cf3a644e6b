// How threads share work.
//
// A kernel is plain data that a device calls once for each index, in any order:
//   void operator()(i64 index) const;                      by one thread, or
//   void operator()(i64 index, const Team& team) const;    by each thread of a team.
// The threads of a team take every size()-th element of a vector. All of them must reach each
// barrier(), fold() and sum(). The last two act as barriers, and give every thread the same bits.
#pragma once

#include "kernels/portable.hpp"

namespace tercet {

struct Add {
  TERCET_HD static double start() { return 0; }
  TERCET_HD static double join(double a, double b) { return a + b; }
};

// It passes over NaN.
struct Largest {
  TERCET_HD static double start() { return -infinity(); }
  TERCET_HD static double join(double a, double b) { return larger(a, b); }
};

struct SoloTeam {
  TERCET_HD static constexpr int rank() { return 0; }
  TERCET_HD static constexpr int size() { return 1; }
  TERCET_HD static void barrier() {}

  template <class Fold>
  TERCET_HD static double fold(double part) {
    return part;
  }

  template <class T>
  TERCET_HD static T sum(const T& part) {
    return part;
  }
};

template <class Kernel>
concept TeamKernel = requires(const Kernel& kernel) {
  kernel(i64{0}, SoloTeam{});
};

template <class Kernel, class Team>
TERCET_HD void call_kernel(const Kernel& kernel, i64 index, [[maybe_unused]] const Team& team) {
  if constexpr (TeamKernel<Kernel>) {
    kernel(index, team);
  } else {
    kernel(index);
  }
}

// One of the shards that divide a model's observations. Their log likelihoods add up to the whole.
struct Share {
  int rank = 0;
  int size = 1;
};

}  // namespace tercet
