// The kernels that are compiled with Tercet, by the type of their data.
//
// The files of cuda/kernels/ list them. Each is compiled twice: by nvcc for a card, and by the host
// compiler for the simulated device. So a kernel that runs on the one is there on the other.
#pragma once

#include <typeindex>
#include <unordered_map>

namespace tercet {

using KernelHandle = const void*;

struct KernelEntry {
  KernelHandle handle;
  bool takes_teams;
};

using KernelTable = std::unordered_map<std::type_index, KernelEntry>;

}  // namespace tercet
