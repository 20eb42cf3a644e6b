// Tells whether a user's function is still the one that a checkpoint was made with, from the points
// at which the checkpoint knows its value.
#pragma once

#include <random>
#include <span>
#include <vector>

#include "host/io/checkpoints/checkpoint_format.hpp"
#include "host/models/function/user_function.hpp"
#include "host/models/setup.hpp"

namespace tercet {

// An even sample of a run's calls (Vitter's algorithm R). Chains store no point that they rejected,
// so only this can show that a cut through the posterior has been lifted.
class CallSample {
 public:
  // The point has all parameters, before any transform.
  void add(std::span<const double> point, double log_like);
  void serialize(Fields& fields);

  std::span<const double> points() const { return points_; }
  std::span<const double> log_like() const { return log_like_; }

 private:
  std::vector<double> points_;
  std::vector<double> log_like_;
  u64 seen_ = 0;
  std::mt19937_64 random_;
};

// Calls it again at points in and around the posterior.
bool has_same_values(const UserFunction& function, const Setup& setup, const CallSample& calls,
                     Record& stages);
// Compares the gradient with the stored one at the places of NUTS's chains.
bool has_same_gradient(const UserFunction& function, const Setup& setup, Record& stages);

}  // namespace tercet
