#include "host/cpu/radix_sort.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstddef>
#include <limits>
#include <stdexcept>
#include <utility>

#include "host/base/large_vector.hpp"

namespace tercet {
namespace {

// A 32-bit key above a 32-bit index.
using KeyedIndex = std::uint64_t;

constexpr int index_bits = 32;
constexpr int digit_bits = 11;
constexpr int digits = 3;
constexpr std::size_t radix = std::size_t{1} << digit_bits;
constexpr std::size_t longest_insertion_sort = 32;

std::size_t digit(KeyedIndex record, int place) {
  return (record >> (index_bits + place * digit_bits)) & (radix - 1);
}

// An unsigned integer that orders as the float does.
std::uint32_t ordered_bits(float value) {
  const auto bits = std::bit_cast<std::int32_t>(value);
  return static_cast<std::uint32_t>(bits ^ (bits >> 31 | std::numeric_limits<std::int32_t>::min()));
}

double rough_median(std::span<const double> values) {
  std::array<double, 9> few{};
  for (std::size_t i = 0; i < few.size(); ++i) few[i] = values[i * values.size() / few.size()];
  std::sort(few.begin(), few.end());
  return few[few.size() / 2];
}

// Keys are the values, centred and scaled, in single precision: half the passes of a 64-bit key.
// Rounding can merge neighbours but never swaps them, and keeps the two extremes apart.
void write_keys(std::span<const double> values, KeyedIndex* records) {
  const double center = rough_median(values);
  double reach = std::numeric_limits<double>::min();
  for (const double value : values) reach = std::max(reach, std::abs(value / 2 - center / 2));
  const double scale = 1 / reach;
  for (std::size_t i = 0; i < values.size(); ++i) {
    const auto key = static_cast<float>((values[i] - center) * scale);
    records[i] = KeyedIndex{ordered_bits(key)} << index_bits | i;
  }
}

// Least significant digit first. Returns whichever buffer holds the result.
KeyedIndex* sort_records(KeyedIndex* records, KeyedIndex* spare, std::size_t count) {
  std::array<std::array<std::uint32_t, radix>, digits> next{};
  for (std::size_t i = 0; i < count; ++i) {
    for (int place = 0; place < digits; ++place) ++next[place][digit(records[i], place)];
  }
  for (int place = 0; place < digits; ++place) {
    std::uint32_t start = 0;
    for (std::uint32_t& slot : next[place]) start += std::exchange(slot, start);
    for (std::size_t i = 0; i < count; ++i) {
      spare[next[place][digit(records[i], place)]++] = records[i];
    }
    std::swap(records, spare);
  }
  return records;
}

void insertion_sort(std::span<double> values, std::span<std::uint32_t> origins) {
  for (std::size_t i = 1; i < values.size(); ++i) {
    for (std::size_t j = i; j > 0 && values[j] < values[j - 1]; --j) {
      std::swap(values[j], values[j - 1]);
      std::swap(origins[j], origins[j - 1]);
    }
  }
}

}  // namespace

void sort_with_origins(std::span<double> values, std::span<std::uint32_t> origins) {
  if (values.size() <= longest_insertion_sort) return insertion_sort(values, origins);
  std::vector<double> sorted(values.size());
  std::vector<std::uint32_t> places(values.size());
  radix_sort(values, sorted.data(), places.data());
  for (std::uint32_t& place : places) place = origins[place];
  std::copy(sorted.begin(), sorted.end(), values.begin());
  std::copy(places.begin(), places.end(), origins.begin());
}

void radix_sort(std::span<const double> values, double* sorted, std::uint32_t* origins) {
  const std::size_t count = values.size();
  if (count > std::numeric_limits<std::uint32_t>::max()) {
    throw std::length_error("diagnostics take fewer than 2^32 draws of a parameter");
  }
  if (count == 0) return;
  auto buffer = large_vector<KeyedIndex>(2 * count);
  write_keys(values, buffer.data());
  const KeyedIndex* records = sort_records(buffer.data(), buffer.data() + count, count);

  for (std::size_t i = 0; i < count; ++i) {
    origins[i] = static_cast<std::uint32_t>(records[i]);
    sorted[i] = values[origins[i]];
  }
  for (std::size_t i = 1; i < count; ++i) {
    if (sorted[i] >= sorted[i - 1]) continue;
    const KeyedIndex key = records[i] >> index_bits;
    std::size_t first = i;
    while (first > 0 && records[first - 1] >> index_bits == key) --first;
    while (i + 1 < count && records[i + 1] >> index_bits == key) ++i;
    const std::size_t length = i + 1 - first;
    // Sorting a long run of one key again gives it keys at its own scale.
    sort_with_origins({&sorted[first], length}, {&origins[first], length});
  }
}

}  // namespace tercet
