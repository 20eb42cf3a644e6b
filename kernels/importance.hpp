// Independent draws from a frozen mixture, with their importance weights.
#pragma once

#include "kernels/job.hpp"
#include "kernels/mixture.hpp"
#include "kernels/random.hpp"

namespace tercet {

struct ImportanceJob : JobShape {
  static constexpr Space space = Space::unit;
  TERCET_HD static constexpr int scratch_size(int dim) { return dim; }

  u64 seed;
  u32 stage;
  u32 first_draw;
  Mixture mixture;
  double* points;      // [worker][dim]
  double* log_weight;  // -inf for a draw outside the cube, which still counts in the mean.
  double* log_like;

  template <class Dim, class Team>
  class Worker {
   public:
    TERCET_HD Worker(const ImportanceJob& job, int index, Dim dim, double* scratch, Team /*team*/)
        : job_(job), point_(scratch), index_(index), dim_(dim) {
      Random random(job.seed, Purpose::importance, job.first_draw + index, job.stage);
      job.mixture.draw(random, point_, dim_);
      for (int i = 0; i < dim_; ++i) job.points[index_ * dim_ + i] = point_[i];
      job.log_weight[index_] = job.log_like[index_] = -infinity();
      if (!in_unit_cube(point_, dim_)) point_ = nullptr;
    }

    TERCET_HD const double* propose() const { return point_; }

    TERCET_HD void tell(const Answer& answer) {
      job_.log_like[index_] = answer.log_like;
      job_.log_weight[index_] = answer.log_like - job_.mixture.log_density(point_, dim_);
      point_ = nullptr;
    }

   private:
    const ImportanceJob& job_;
    double* point_;
    i64 index_;
    Dim dim_;
  };
};

}  // namespace tercet
