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

#include "kernels/portable.hpp"

namespace tercet {

// The coordinates of the points that a job names.
enum class Space {
  unit,           // Prior quantiles.
  natural,        // See prior.hpp.
  unconstrained,  // The answer's extra numbers are the gradient of the log density.
  collapsed,      // Natural, with linear parameters integrated out. See linear.hpp for the extras.
};

struct JobShape {
  int workers = 0;
  int dim = 0;
  int group_size = 1;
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

// A team is the threads that share one worker. Each has its own Worker object over the same
// scratch, and takes every size()-th element of a vector. sum() also acts as a barrier.
struct SoloTeam {
  TERCET_HD static constexpr int rank() { return 0; }
  TERCET_HD static constexpr int size() { return 1; }
  TERCET_HD static void barrier() {}
  TERCET_HD static double sum(double part) { return part; }
};

}  // namespace tercet
