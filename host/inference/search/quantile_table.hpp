// A prior's quantiles, quickly. Each cell of the table has exactly its mass, which is spread evenly
// within it. That is near enough for a search, but not for a sampler.
#pragma once

#include <array>

#include "kernels/prior.hpp"

namespace tercet::search {

class QuantileTable {
 public:
  explicit QuantileTable(const Prior& prior) {
    for (int k = tail_cells; k <= cells - tail_cells; ++k)
      edges_[k] = prior.from_unit(1.0 * k / cells);
  }

  double from_unit(const Prior& prior, double unit) const {
    const auto k = static_cast<int>(unit * cells);
    if (k < tail_cells || k >= cells - tail_cells) return prior.from_unit(unit);
    return edges_[k] + (unit * cells - k) * (edges_[k + 1] - edges_[k]);
  }

 private:
  static constexpr int cells = 256;
  static constexpr int tail_cells = 4;  // These are exact.

  std::array<double, cells> edges_ = {};
};

}  // namespace tercet::search
