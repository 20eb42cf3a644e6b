// A GPU on one thread of the host, which runs the code that a card runs, in the same order.
//
// It is strict where a card would only sometimes fail. Its memory starts as NaN, and the host
// faults if it touches it. A kernel that holds a host pointer is refused, and a write past the end
// of a buffer ends the program. Indices run in a scrambled order, and work waits in a queue until
// the next download. The last index of each launch gets a whole team, and for speed the
// others a team of one.
#pragma once

#include <set>
#include <typeindex>

#include "cuda/gpu.hpp"

namespace tercet {

// The size of an H100, with less memory.
Card simulated_card();

struct SimulationOptions {
  Card card = simulated_card();
  std::size_t local_bytes = 0;  // What each kernel is said to need on its stack.
  // If not null, it gets the type of every listed kernel that is launched.
  std::set<std::type_index>* launched = nullptr;
  // A kernel that does nothing, as on a card that runs it wrongly.
  KernelHandle broken = nullptr;
};

std::shared_ptr<Gpu> simulated_gpu(const SimulationOptions& options = {});

const KernelTable& simulated_kernels();

}  // namespace tercet
