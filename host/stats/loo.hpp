// Leave-one-out cross-validation by Pareto-smoothed importance sampling (Vehtari, Gelman and Gabry
// 2017), and the stacking of models (Yao et al. 2018).
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "host/base/interrupt.hpp"
#include "host/base/thread_pool.hpp"
#include "host/stats/result.hpp"

namespace tercet {

struct Loo {
  // For each observation: its expected log predictive density, given all the others, and the shape
  // of the tail of its importance ratios. NaN if its log likelihood is not finite at some draw.
  std::vector<double> elpd;
  std::vector<double> pareto_k;
  double p_loo = 0;   // The effective number of parameters.
  double mcse = 0;    // Of the sum of elpd.
  double good_k = 0;  // Above it, an observation's elpd cannot be trusted.
};

// `fill` gives the log likelihood of every observation at one of the equal-weight draws, and must
// be thread-safe. `efficiency` is their ESS over their count. It keeps only each observation's
// tail.
Loo psis_loo(i64 draws, std::size_t observations,
             const std::function<void(i64 draw, double* values)>& fill, double efficiency,
             ThreadPool& pool, Interrupt interrupt = {});

// With the standard error that comes from having only these observations.
Estimate sum_over_observations(std::span<const double> terms);

// The mixture of the models that predicts best, from each one's elpd of the same observations.
std::vector<double> stacking_weights(std::span<const std::vector<double>> elpds);

}  // namespace tercet
