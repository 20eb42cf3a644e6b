// Sorted values that remember where each came from.
#pragma once

#include "host/base/buffer.hpp"
#include "kernels/reductions/ranks.hpp"

namespace tercet::diagnostics {

struct Sorted {
  // The arrays start uninitialised.
  Sorted(Device& device, i64 count) : values(device, count), origins(device, count) {}

  // The values lie in the device's memory, and none is NaN.
  Sorted(Device& device, const double* unsorted, i64 count) : Sorted(device, count) {
    if (count > 0) device.sort(unsorted, count, values.data(), origins.data());
  }

  SortedDraws view() { return {values.data(), origins.data(), values.size()}; }

  Buffer<double> values;  // Ascending.
  Buffer<u32> origins;    // The index of each in the input.
};

}  // namespace tercet::diagnostics
