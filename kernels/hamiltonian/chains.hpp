// What NUTS and HMC share: the state of their chains, and the metric.
//
// Momenta are whitened by the metric's factor F (inverse metric = F F'), so they are standard
// normal.
#pragma once

#include "kernels/draw_sink.hpp"
#include "kernels/job.hpp"
#include "kernels/prior.hpp"

namespace tercet {

// One chain's sums over one launch.
struct ChainTally {
  double acceptance = 0;  // Of each draw's mean acceptance probability.
  i64 gradients = 0;
  i64 divergences = 0;
  i64 depth_limit_hits = 0;
  double chees = 0;  // HMC's criterion: see LengthSearch.
};

struct HamiltonianJob : JobShape {
  static constexpr Space space = Space::unconstrained;
  static constexpr bool takes_teams = true;
  static constexpr double divergent_energy_error = 1000;

  // A chain's state: position, gradient, log density.
  TERCET_HD static constexpr int state_size(int dim) { return 2 * dim + 1; }

  u64 seed;
  const Prior* priors;  // Of the free parameters.
  u32 first_iteration;
  const u32* round;  // If not null, it is added to first_iteration. Warm-up counts on the device.
  int iterations;
  int max_depth;      // A trajectory has fewer than 2^max_depth steps.
  double* states;     // [chain][state_size]
  double* log_likes;  // [chain]: at each state. May be null if the sink takes no traits.
  // The strides lead from one chain's to the next. They are 0 if all share one.
  const double* step_sizes;
  int step_stride;
  const double* factors;  // See Factor.
  int factor_stride;
  bool dense;
  int rank;
  ChainTally* tallies;
  DrawSink sink;

  // A draw's number in the whole run, which keys its random numbers.
  TERCET_HD u32 number_of(int iteration) const {
    return first_iteration + (round != nullptr ? *round : 0) + iteration;
  }
};

// HMC's trajectory takes this share of its full length. Multiples of the golden ratio cover (0, 1)
// evenly over any run of draws.
TERCET_HD double trajectory_jitter(u32 iteration) {
  return (static_cast<u32>(iteration * 2654435769U) + 0.5) * 0x1p-32;
}

template <class Dim, class Team, class Body>
TERCET_HD void each_element(Dim dim, const Team& team, const Body& body) {
  if constexpr (__is_class(Dim)) {
    TERCET_UNROLL
    for (int i = team.rank(); i < dim; i += team.size()) body(i);
  } else {
    for (int i = team.rank(); i < dim; i += team.size()) body(i);
  }
}

// The metric's factor F. If dense, the numbers are its rows, lower triangular. Otherwise they are a
// diagonal D, `rank` numbers c and as many orthonormal directions u: F = D (1 + sum of c u u').
template <class Dim, class Team>
struct Factor {
  const double* numbers;
  bool dense;
  int rank;
  Dim dim;
  Team team;

  // Adds step F momentum to the position. The whole team's momentum must be written by then.
  template <class T>
  TERCET_HD void drift(T* position, const T& step, const T* momentum, T* work) const {
    if (dense) {
      return each_element(dim, team, [&](int i) {
        T sum(0.0);
        each_to(i + 1, [&](int j) { sum += numbers[i * dim + j] * momentum[j]; });
        position[i] += step * sum;
      });
    }
    if (rank == 0) {
      return each_element(dim, team,
                          [&](int i) { position[i] += step * (numbers[i] * momentum[i]); });
    }
    each_element(dim, team, [&](int i) { work[i] = momentum[i]; });
    stretch(work);
    each_element(dim, team, [&](int i) { position[i] += step * (numbers[i] * work[i]); });
  }

  // The force is F' times the gradient.
  template <class T, class Gradient>
  TERCET_HD void whiten(const Gradient& gradient, T* force) const {
    if (!dense) {
      each_element(dim, team, [&](int i) { force[i] = numbers[i] * gradient(i); });
      return stretch(force);
    }
    each_element(dim, team, [&](int i) { force[i] = T(0.0); });
    each_to(dim, [&](int j) {
      const T slope = gradient(j);
      if constexpr (__is_class(Dim)) {
        each_element(dim, team, [&](int i) {
          if (i <= j) force[i] += numbers[j * dim + i] * slope;
        });
      } else {
        each_element(j + 1, team, [&](int i) { force[i] += numbers[j * dim + i] * slope; });
      }
    });
  }

 private:
  // Every thread runs this whole loop, which unrolls if the dimension is fixed.
  template <class Body>
  TERCET_HD void each_to(int end, const Body& body) const {
    if constexpr (__is_class(Dim)) {
      each_element(dim, SoloTeam{}, [&](int j) {
        if (j < end) body(j);
      });
    } else {
      each_element(end, SoloTeam{}, body);
    }
  }

  // x becomes (1 + sum of c u u') x.
  template <class T>
  TERCET_HD void stretch(T* x) const {
    for (int k = 0; k < rank; ++k) {
      const double* direction = numbers + dim + rank + k * dim;
      T along(0.0);
      each_element(dim, team, [&](int i) { along += direction[i] * x[i]; });
      along = numbers[dim + k] * team.sum(along);
      each_element(dim, team, [&](int i) { x[i] += along * direction[i]; });
    }
  }
};

}  // namespace tercet
