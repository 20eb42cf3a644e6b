// Estimates of the metric from warm-up draws.
#pragma once

#include <optional>
#include <vector>

#include "host/base/settings.hpp"
#include "host/samplers/hamiltonian/window.hpp"

namespace tercet {

// The factor F of the inverse metric F F', as Factor takes it.
struct Metric {
  MetricKind kind;
  std::vector<double> factor;
  int rank = 0;
  // A dense one changes no direction enough to beat its diagonal.
  bool nearly_diagonal = false;

  static Metric unit(int dim) { return {MetricKind::diagonal, std::vector<double>(dim, 1.0)}; }
};

// The geometric mean of the draws' covariance and the inverse of the gradients'. For a normal
// posterior it is exact from any few points. A low-rank one takes it along the widest and the
// narrowest directions. Nothing if the chains did not move.
std::optional<Metric> metric_from_gradients(const WindowView& window, MetricKind kind);

// The diagonal one of each chain by itself.
std::vector<std::optional<Metric>> metrics_of_chains(const WindowView& window);

// The draws' covariance, shrunk towards 0.001 with the weight of five draws.
Metric classic_metric(const WindowView& window, MetricKind kind);

// Whether the gradients are nearly linear in the positions, in every direction.
bool looks_normal(const WindowView& window);

struct WindowMoments {
  std::vector<double> spread;  // The means, and then the inverse sds.
  // Effective draws per draw of the slowest coordinate, from its lag-one autocorrelation.
  double mixing_rate;
};

WindowMoments moments_of(const WindowView& window);

}  // namespace tercet
