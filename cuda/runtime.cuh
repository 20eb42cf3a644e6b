// Errors, memory and sorting on the device.
#pragma once

#include <cuda_runtime.h>

#include <memory_resource>
#include <span>

namespace tercet {

// Throws std::runtime_error, which names the action.
void check(cudaError_t status, const char* action);

// Managed memory, which host and device address alike.
std::pmr::memory_resource* managed_memory();

void sort_indices_on_device(std::span<const double> keys, std::span<int> order);

}  // namespace tercet
