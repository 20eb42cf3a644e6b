#pragma once

#include <limits>

namespace tercet {

inline constexpr double not_applicable = std::numeric_limits<double>::quiet_NaN();

// One parameter's posterior, and how well the draws determine it.
struct Marginal {
  double mean = not_applicable;
  double sd = not_applicable;
  double mcse = not_applicable;     // Monte Carlo standard error of the mean.
  double mcse_sd = not_applicable;  // The same for the standard deviation.
  double q05 = not_applicable;
  double q50 = not_applicable;
  double q95 = not_applicable;
  double ess_bulk = not_applicable;  // Kish's for weighted draws.
  double ess_tail = not_applicable;
  double rhat = not_applicable;
  double tau = not_applicable;  // Integrated autocorrelation time, in draws.
};

struct ErrorFloor {
  double mcse = 0;
  double mcse_sd = 0;
};

}  // namespace tercet
