// A radix sort of doubles that remembers where each came from.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace tercet::diagnostics {

struct Sorted {
  std::vector<double> values;          // Ascending.
  std::vector<std::uint32_t> origins;  // The index of each in the input.
};

bool all_finite(std::span<const double> values);

// Values must be finite.
Sorted sort_values(std::span<const double> values);

}  // namespace tercet::diagnostics
