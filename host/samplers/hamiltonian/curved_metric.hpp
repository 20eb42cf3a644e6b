// Fits a curve (kernels/curve.hpp) to warm-up draws.
#pragma once

#include <optional>
#include <span>

#include "host/samplers/hamiltonian/metric.hpp"

namespace tercet {

// The fit costs the fourth power of this.
inline constexpr int most_curved_parameters = 10;

// An `earlier` curve competes with the new fits. Nothing if the draws span too little.
std::optional<Metric> curved_metric(const WindowView& whole, std::span<const double> earlier = {});

// Whether stored numbers are laid out as a curve.
bool is_curve(std::span<const double> numbers, int dim);

}  // namespace tercet
