// Estimates of the metric from warm-up draws.
#pragma once

#include <optional>
#include <vector>

#include "host/samplers/settings.hpp"

namespace tercet {

// The factor F of the inverse metric F F', as NutsJob takes it.
struct Metric {
  MetricKind kind;
  std::vector<double> factor;
  int rank = 0;
  // A dense one changes no direction enough to beat its diagonal.
  bool nearly_diagonal = false;

  static Metric unit(int dim) { return {MetricKind::diagonal, std::vector<double>(dim, 1.0)}; }
};

// Consecutive draws of some chains, in unconstrained coordinates: [chain][iteration][dim].
struct WindowView {
  const double* positions;
  const double* gradients;
  int chains;
  int iterations;
  int dim;
};

// The geometric mean of the draws' covariance and the inverse of the gradients'. For a normal
// posterior it is exact from any few points. A low-rank one takes it along the widest and the
// narrowest directions. Nothing if the chains did not move.
std::optional<Metric> metric_from_gradients(const WindowView& window, MetricKind kind);

// The draws' covariance, shrunk towards 0.001 with the weight of five draws.
Metric classic_metric(const WindowView& window, MetricKind kind);

// Whether the gradients are nearly linear in the positions, in every direction.
bool looks_normal(const WindowView& window);

// Effective draws per draw of the slowest coordinate, from its lag-one autocorrelation.
double mixing_rate(const WindowView& window);

}  // namespace tercet
