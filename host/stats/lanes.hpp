// The SIMD batch of the diagnostics.
#pragma once

#include <array>
#include <numeric>
#include <xsimd/xsimd.hpp>

namespace tercet::diagnostics {

using Lanes = xsimd::batch<double>;

// xsimd's own horizontal sum changes its name between versions.
inline double sum_lanes(const Lanes& lanes) {
  std::array<double, Lanes::size> values{};
  lanes.store_unaligned(values.data());
  return std::accumulate(values.begin(), values.end(), 0.0);
}

}  // namespace tercet::diagnostics
