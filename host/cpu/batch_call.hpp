// The points that some workers want, and the model's answers.
#pragma once

#include <vector>
#include <xsimd/xsimd.hpp>

#include "host/base/backend.hpp"
#include "host/base/watch.hpp"
#include "host/cpu/batch_function.hpp"

namespace tercet {

class BatchCall {
 public:
  BatchCall(const BatchFunction& function, const Backend& backend, Space space, int dim,
            int most_points)
      : function_(function),
        backend_(backend),
        space_(space),
        dim_(dim),
        lanes_(function.lanes()),
        stride_((most_points + lanes_ - 1) / lanes_ * lanes_),
        rows_(i64{dim + 2 + function.extra_count(space, dim)} * stride_) {}

  double& point(int coordinate, int column) { return rows_[i64{coordinate} * stride_ + column]; }

  // Of the first so many columns.
  void evaluate(int count) {
    for (int column = count; column % lanes_ != 0; ++column) {
      for (int i = 0; i < dim_; ++i) point(i, column) = point(i, 0);
    }
    backend_.interrupt.check();
    if (count == 0) return;
    const WatchedCall call;
    function_.evaluate(space_, {count, dim_, stride_, rows_.data(), &point(dim_, 0)});
  }

  // A fault is reported, and counts as a likelihood of zero. Throws ModelFault.
  Answer answer(int column) {
    const double* const first = &point(dim_, column);
    Answer own = {first[0], first[stride_], first + 2 * i64{stride_}, stride_};
    if (own.is_fault()) [[unlikely]] {
      std::vector<double> where(dim_);
      for (int i = 0; i < dim_; ++i) where[i] = point(i, column);
      backend_.report_fault(space_, std::move(where));
      own.log_like = -infinity();
    }
    return own;
  }

 private:
  const BatchFunction& function_;
  const Backend& backend_;
  Space space_;
  int dim_;
  int lanes_;
  int stride_;
  std::vector<double, xsimd::aligned_allocator<double, 64>>
      rows_;  // The points', then the answers'.
};

}  // namespace tercet
