#pragma once

#include <algorithm>
#include <cmath>
#include <span>
#include <vector>

#include "kernels/portable.hpp"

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
  Normalized result = {std::vector<double>(log_weights.size()), -infinity()};
  for (const double log_weight : log_weights) result.log_sum = std::max(result.log_sum, log_weight);
  if (result.log_sum == -infinity()) return result;
  double sum = 0;
  for (std::size_t i = 0; i < log_weights.size(); ++i) {
    const double relative = log_weights[i] - result.log_sum;
    if (relative > -100) sum += result.weights[i] = std::exp(relative);
  }
  for (double& weight : result.weights) weight /= sum;
  result.log_sum += std::log(sum);
  return result;
}

}  // namespace tercet
