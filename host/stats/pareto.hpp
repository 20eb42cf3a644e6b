// The tail of Pareto-smoothed importance sampling (Vehtari et al. 2024).
#pragma once

#include <span>

#include "kernels/portable.hpp"

namespace tercet {

// A generalised Pareto distribution of the weights above a cutoff, in units of the largest weight.
struct ParetoFit {
  double shape;  // Infinite if none could be fitted.
  double scale = 0;
  double cutoff = 0;
  std::size_t count = 0;  // Of the weights that it describes.

  // Of the excess over the cutoff.
  double quantile(double share) const;
};

// `efficiency` is the draws' ESS over their count.
i64 pareto_tail_length(i64 count, double efficiency);

// `largest` has the tail's weights and the one below them, in ascending order.
ParetoFit fit_pareto_tail(std::span<const double> largest);

}  // namespace tercet
