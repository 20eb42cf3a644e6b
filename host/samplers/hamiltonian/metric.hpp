// The metric of NUTS and HMC, and its estimates from warm-up draws.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "host/base/buffer.hpp"
#include "host/base/settings.hpp"

namespace tercet {

// The factor F of the inverse mass matrix F F', laid out as Factor takes it, or the numbers of a
// transport map (kernels/curve.hpp). Where each chain has its own, they follow one another.
struct Metric {
  MetricKind kind = MetricKind::diagonal;
  std::vector<double> factor = {};
  int rank = 0;

  // How many of the numbers one chain uses.
  i64 size_per_chain(i64 dim) const {
    if (kind == MetricKind::curved) return std::ssize(factor);
    return kind == MetricKind::dense ? dim * dim : dim + rank * (dim + 1);
  }
};

// Consecutive draws of some chains, in unconstrained coordinates: [chain][iteration][dim].
struct WindowView {
  const double* positions;
  const double* gradients;
  int chains;
  int iterations;
  int dim;
  Device* device = &host_device();

  i64 draws() const { return i64{chains} * iterations; }
};

// F F' is the geometric mean of the draws' covariance and the inverse of the gradients' covariance,
// as in nutpie. For a normal posterior that is exact once the draws span the space. Without a
// `kind`, the estimate's eigenvalues choose one. Returns nothing if the chains did not move.
std::optional<Metric> linear_metric(const WindowView& window, std::optional<MetricKind> kind);

// Gives each chain the diagonal estimate from its own draws, unless it did not move. Says which
// did.
std::vector<bool> refit_each_chain(const WindowView& window, Metric& diagonals);

// Stan's estimate, for each chain: its covariance, shrunk towards 0.001 with the weight of 5 draws.
Metric stan_metric(const WindowView& window, MetricKind kind);

// Fitting a curve costs the fourth power of the number of parameters.
inline constexpr int most_curved_parameters = 10;

// Returns nothing if the draws span too little.
std::optional<Metric> curved_metric(const WindowView& whole);

// Whether stored numbers are laid out as a curve.
bool is_curve(std::span<const double> numbers, int dim);

struct WindowMoments {
  std::vector<double> spread;  // The means, and then the inverse sds.
  // Effective draws per draw, (1 - r) / (1 + r), for the highest lag-one autocorrelation r.
  double mixing_rate;
};

WindowMoments moments_of(const WindowView& window);

}  // namespace tercet
