// Turns a pass into the source of one kernel, which runs the loop that its LoopCall names.
#pragma once

#include <string>

#include "host/models/graph/program.hpp"

namespace tercet::graph {

struct GpuLoop {
  int most_shards = 1;
  std::vector<int> targets = {};  // The slots that the shards' partial sums belong to.
};

struct GpuSource {
  std::string text;
  std::vector<GpuLoop> loops;
};

// A matrix with so many entries repays the launches of a library's product.
inline constexpr double large_product = 1 << 14;

// Such a loop has no code in the source.
bool is_large_product(const Loop& loop);

GpuSource gpu_source(const Program& program, const Pass& pass);

}  // namespace tercet::graph
