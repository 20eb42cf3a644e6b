// The contract between samplers and backends.
//
// A job is plain data that describes many workers: chains, walkers or grid cells. Its nested class
// Worker<Dim, Team> is the step function, and never calls the model:
//   Worker(job, index, dim, scratch, team)  with Job::scratch_size(dim) numbers of scratch;
//   const double* propose()                 names the next point, or stores its results and
//                                           returns null;
//   void tell(const Answer&)                is told the density there.
// The workers of one group are coupled: all of them are told before any proposes again.
#pragma once

#include "kernels/team.hpp"

namespace tercet {

// The coordinates of the points that a job names.
enum class Space {
  unit,           // Prior quantiles.
  natural,        // See prior.hpp.
  unconstrained,  // The answer's extra numbers are the gradient of the log density.
  collapsed,      // Natural, with linear parameters integrated out. See linear.hpp for the extras.
};

struct JobShape {
  // Whether a team can share a worker. Each thread then has its own Worker over the same scratch.
  static constexpr bool takes_teams = false;
  // If so, backends compile it once, and not for each small dimension or built-in model.
  static constexpr bool is_general = false;

  int workers = 0;
  int dim = 0;
  int group_size = 1;
  // About how many points a worker names. It guides a GPU's launches, and changes no result.
  int expected_steps = 1;
};

struct Answer {
  double log_like;
  double log_prior;  // -inf outside the prior, and then log_like is -inf too.
  const double* extras;
  int extra_stride;

  TERCET_HD double log_density() const { return log_like + log_prior; }
  TERCET_HD double extra(int i) const { return extras[i * extra_stride]; }

  // NaN or +inf is a fault of the model.
  TERCET_HD bool is_fault() const { return !(log_like < infinity()); }
};

// A dimension known at compile time. A plain int serves for one known at run time.
template <int N>
struct FixedDim {
  TERCET_HD constexpr operator int() const { return N; }
};

}  // namespace tercet
