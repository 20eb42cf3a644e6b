#pragma once

#include <cstdint>
#include <span>

#include "host/base/device.hpp"

namespace tercet {

// As radix_sort(), with the same result. Many values are first dealt into ranges that each fit in a
// core's cache, and the device's threads share both steps.
void bucket_sort(Device& device, std::span<const double> values, double* sorted,
                 std::uint32_t* origins);

}  // namespace tercet
