#pragma once

#include "host/models/graph/roll.hpp"

namespace tercet::graph {

// The instructions that these sinks need, which must be in order of position. Nodes with an entry
// in `stored` are read from there. Constants join the program's.
Loop emit(const Block& block, std::span<const Sink> sinks,
          const std::unordered_map<int, Operand>& stored, Program& program);

}  // namespace tercet::graph
