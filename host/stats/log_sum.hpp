#pragma once

#include <algorithm>
#include <cmath>
#include <span>
#include <vector>

#include "host/stats/weighted.hpp"

namespace tercet {

inline double log_add(double a, double b) {
  const double top = std::max(a, b);
  return top == -infinity() ? top : top + std::log1p(std::exp(std::min(a, b) - top));
}

// Weights that sum to 1, and the log of the sum that they had.
struct Normalized {
  std::vector<double> weights;
  double log_sum;
};

// With no finite log weight, the weights are all zero.
inline Normalized normalize(std::span<const double> log_weights) {
  Normalized result = {std::vector<double>(log_weights.size()), 0};
  result.log_sum = normalize(host_device(), log_weights, result.weights.data());
  return result;
}

}  // namespace tercet
