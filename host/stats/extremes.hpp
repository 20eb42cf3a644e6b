// The least and the greatest of values in a device's memory.
#pragma once

#include <optional>

#include "host/base/device.hpp"

namespace tercet {

struct Extremes {
  double low;
  double high;

  // The unit of moments. It is positive even for a constant.
  double range() const;
};

// Of the values that have weight, which may be null. Nothing unless there are some, all finite.
std::optional<Extremes> finite_extremes(Device& device, const double* values, i64 count,
                                        const double* weights = nullptr);

// The first, if several are equal. It passes over NaN, unless all are.
i64 index_of_largest(Device& device, const double* values, i64 count);

}  // namespace tercet
