// A radix sort of doubles that remembers where each came from.
#pragma once

#include <cstdint>
#include <span>

namespace tercet {

// Stable. Values must be finite. `origins` gets the index of each sorted value in the input.
void radix_sort(std::span<const double> values, double* sorted, std::uint32_t* origins);

// The same in place, for values that already have origins.
void sort_with_origins(std::span<double> values, std::span<std::uint32_t> origins);

}  // namespace tercet
