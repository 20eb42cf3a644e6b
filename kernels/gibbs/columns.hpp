// Products of a matrix's columns with vectors of any number type.
//
// A thread of a team touches only the elements of a vector whose index is its rank, modulo the
// team's size. So a product may follow an addition with no barrier between them.
#pragma once

#include "kernels/team.hpp"

namespace tercet::linear {

// Four partial sums, so that the additions need not wait for each other.
template <class T, class Team>
TERCET_HD T dot_product(const double* a, const T* b, int count, const Team& team) {
  const int step = team.size();
  T sums[4] = {T(0.0), T(0.0), T(0.0), T(0.0)};
  int i = team.rank();
  for (; i + 3 * step < count; i += 4 * step) {
    TERCET_UNROLL
    for (int k = 0; k < 4; ++k) sums[k] += a[i + k * step] * b[i + k * step];
  }
  for (; i < count; i += step) sums[0] += a[i] * b[i];
  return team.sum(T((sums[0] + sums[1]) + (sums[2] + sums[3])));
}

// In a triangle, column j ends at row j.
struct Columns {
  const double* values;
  const double* squared_norms;
  int rows;
  bool is_triangle;

  TERCET_HD int length(int j) const { return is_triangle ? j + 1 : rows; }
  TERCET_HD const double* column(int j) const { return values + i64{j} * rows; }

  template <class T, class Team = SoloTeam>
  TERCET_HD T dot(int j, const T* vector, const Team& team = {}) const {
    if constexpr (lanes_of<T> == 1 && __is_empty(Team)) {
      // The wide steps are compiled so that this becomes SIMD of the full width.
      double sum = 0;
      for (int i = 0; i < length(j); ++i) sum += column(j)[i] * vector[i];
      return sum;
    } else {
      return dot_product(column(j), vector, length(j), team);
    }
  }

  template <class T, class Team = SoloTeam>
  TERCET_HD void add(int j, const T multiple, T* vector, const Team& team = {}) const {
    const double* from = column(j);
    for (int i = team.rank(), end = length(j); i < end; i += team.size())
      vector[i] += from[i] * multiple;
  }
};

}  // namespace tercet::linear
