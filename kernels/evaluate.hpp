// The simplest job: the density at given points.
#pragma once

#include "kernels/job.hpp"

namespace tercet {

template <Space point_space>
struct EvaluateJob : JobShape {
  static constexpr Space space = point_space;
  TERCET_HD static constexpr int scratch_size(int /*dim*/) { return 1; }

  const double* points;  // [worker][dim]
  double* log_like;
  double* log_prior;
  double* extras;  // [worker][extra_count]
  int extra_count;

  template <class Dim, class Team>
  class Worker {
   public:
    TERCET_HD Worker(const EvaluateJob& job, int index, Dim dim, double* /*scratch*/, Team /*team*/)
        : job_(job), index_(index), point_(job.points + index_ * dim) {}

    TERCET_HD const double* propose() const { return point_; }

    TERCET_HD void tell(const Answer& answer) {
      job_.log_like[index_] = answer.log_like;
      job_.log_prior[index_] = answer.log_prior;
      const int count = job_.extra_count;
      for (int i = 0; i < count; ++i) job_.extras[index_ * count + i] = answer.extra(i);
      point_ = nullptr;
    }

   private:
    const EvaluateJob& job_;
    i64 index_;
    const double* point_;
  };
};

}  // namespace tercet
