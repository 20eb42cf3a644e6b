// Searches in sorted arrays, for kernels that then walk along them.
#pragma once

#include "kernels/team.hpp"

namespace tercet {

struct IndexRange {
  i64 first;
  i64 end;
};

// The first index at which `holds`, or `end`. It must hold at all later ones too.
template <class Holds>
TERCET_HD i64 bisect(i64 first, i64 end, const Holds& holds) {
  while (first < end) {
    const i64 middle = first + (end - first) / 2;
    if (holds(middle)) {
      end = middle;
    } else {
      first = middle + 1;
    }
  }
  return first;
}

// The same, for an answer that is likely to lie near `first`.
template <class Holds>
TERCET_HD i64 gallop(i64 first, i64 end, const Holds& holds) {
  for (i64 step = 0; first < end; step = 2 * step + 1) {
    const i64 probe = first + step < end ? first + step : end - 1;
    if (holds(probe)) return bisect(first, probe, holds);
    first = probe + 1;
  }
  return end;
}

// The values that equal sorted[i].
TERCET_HD IndexRange ties_of(const double* sorted, i64 count, i64 i) {
  const double value = sorted[i];
  return {i + 1 - gallop(1, i + 1, [&](i64 back) { return sorted[i - back] != value; }),
          gallop(i + 1, count, [&](i64 j) { return sorted[j] != value; })};
}

// A team takes one stretch, and each of its threads a part of that, which repays one search.
inline constexpr int stretch_length = 1024;

TERCET_HD i64 count_stretches(i64 count) { return (count + stretch_length - 1) / stretch_length; }

template <class Team>
TERCET_HD IndexRange own_part(i64 stretch, i64 count, const Team& team) {
  const int length = stretch_length / team.size();
  const i64 first = stretch * stretch_length + team.rank() * length;
  return {first, first + length < count ? first + length : count};
}

}  // namespace tercet
