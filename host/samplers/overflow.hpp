// Tells a NaN that comes of overflow, which is only a rejection, from one that is a fault of the
// model.
#pragma once

#include <span>
#include <vector>

#include "host/base/evaluations.hpp"

namespace tercet {

// It follows the line from a good point towards the NaN, to where the log likelihood stops being
// finite. That is overflow if the log likelihood has itself fallen beyond -1e100 there. It is also
// overflow if the likelihood has become negligible and the point is extreme: far in a prior's tail,
// or with a parameter whose exponential is out of range.
class OverflowJudge {
 public:
  explicit OverflowJudge(const Target& target) : target_(target) {}

  // Keeps the best of the points as the good one.
  void note(const Evaluations& at);

  // Throws an error that names the point, unless its NaN comes of overflow.
  void require_overflow(Backend& backend, Space space, std::span<const double> point);

 private:
  bool is_overflow(Backend& backend, std::span<const double> natural);
  double log_like_at(Backend& backend, std::span<const double> natural) const;

  const Target& target_;
  std::vector<double> good_;  // In the natural space.
  double good_log_like_ = -infinity();
  u64 points_seen_ = 0;
};

}  // namespace tercet
