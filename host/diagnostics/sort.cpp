#include "host/diagnostics/sort.hpp"

#include <cmath>

#include "host/base/large_vector.hpp"
#include "host/cpu/radix_sort.hpp"

namespace tercet::diagnostics {

bool all_finite(std::span<const double> values) {
  std::size_t finite = 0;  // Counting vectorises; an early exit does not.
  for (const double value : values) finite += std::isfinite(value) ? 1 : 0;
  return finite == values.size();
}

Sorted sort_values(std::span<const double> values) {
  Sorted sorted{large_vector<double>(values.size()), large_vector<std::uint32_t>(values.size())};
  radix_sort(values, sorted.values.data(), sorted.origins.data());
  return sorted;
}

}  // namespace tercet::diagnostics
