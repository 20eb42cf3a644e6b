#pragma once

#include <functional>
#include <span>

#include "kernels/gibbs/shrinkage.hpp"

namespace tercet::linear {

// A ScaleMove for one chain with thousands of scaled coefficients, which share the SIMD lanes.
// `cold_locals` are their local precisions. The arguments must outlive it.
std::function<double(double)> wide_scale_move(const Shrinkage& shrinkage, double log_scale,
                                              const Coefficients<double>& held,
                                              std::span<double> cold_locals);

}  // namespace tercet::linear
