// Finds where a user's function is discontinuous along one parameter.
#pragma once

#include <cmath>
#include <optional>
#include <vector>

#include "host/models/function/user_function.hpp"
#include "kernels/prior.hpp"

namespace tercet {

// The function along one parameter. A coordinate is that parameter in its prior's natural space. A
// position is the parameter as the function sees it, after any transform.
class FunctionLine {
 public:
  // The point is the transform's argument. Each answer of the function is added to `answers`.
  FunctionLine(const UserFunction& function, std::vector<double> point, int index,
               const Prior& prior, std::vector<double>& answers);

  struct Jump {
    double below;  // Coordinates, as close as doubles allow.
    double above;
    double rise;
    double level;  // The log likelihood below it.
  };

  // One of the largest between two coordinates, if any passes 0.001. A smooth function shows that
  // it has none in 5 to 15 calls.
  std::optional<Jump> find_jump(double low, double high) const;

  // The rise from position - margin to position + margin. There is none outside the prior, or where
  // the function is impossible.
  std::optional<double> rise_across(double position, double margin) const;

  double value(double coordinate) const;
  double position(double coordinate) const;
  std::optional<double> coordinate(double wanted) const;

  bool is_transformed() const { return is_transformed_; }
  // Returns this line with the prior transform's argument for its positions.
  FunctionLine before_transform() const;

 private:
  // In one call, which a pool can share.
  void fill_values(std::span<const double> coordinates, std::span<double> values) const;
  std::vector<double> transformed(double coordinate) const;

  const UserFunction& function_;
  std::vector<double> point_;
  int index_;
  Prior prior_;
  bool is_transformed_;
  std::vector<double>& answers_;
};

// Some functions return a number such as -1e30 in place of -inf.
inline bool is_possible(double log_like) { return std::abs(log_like) < 1e20; }

}  // namespace tercet
