#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#ifdef __linux__
#include <sys/mman.h>
#endif

namespace tercet::diagnostics {

// Zeros, in huge pages where the system offers them. With millions of draws, page faults and TLB
// misses otherwise cost more than the arithmetic.
template <class T>
std::vector<T> large_vector(std::size_t count) {
  std::vector<T> values;
  values.reserve(count);
#ifdef MADV_HUGEPAGE
  constexpr std::size_t huge_page = std::size_t{1} << 21;
  const std::size_t bytes = count * sizeof(T);
  if (bytes >= 2 * huge_page) {
    const std::size_t lead = -reinterpret_cast<std::uintptr_t>(values.data()) % huge_page;
    madvise(values.data() + lead / sizeof(T), bytes - lead, MADV_HUGEPAGE);  // Only a hint.
  }
#endif
  values.resize(count);
  return values;
}

}  // namespace tercet::diagnostics
