// Choosing some of a set of points, and copying them.
#pragma once

#include "kernels/reductions/search.hpp"

namespace tercet {

struct RowList {
  const u32* rows;  // Null for the first `count` rows.
  i64 count;

  TERCET_HD i64 operator[](i64 i) const { return rows != nullptr ? rows[i] : i; }
};

struct WeightList {
  const double* weights;  // Null if all are 1.

  TERCET_HD double operator[](i64 row) const { return weights != nullptr ? weights[row] : 1; }
};

struct GatherRows {
  const double* from;  // [row][width]
  int width;
  RowList rows;
  double* to;

  TERCET_HD void operator()(i64 i) const {
    const i64 row = rows[i];
    if (width == 1) {
      to[i] = from[row];
    } else {
      for (int k = 0; k < width; ++k) to[i * width + k] = from[row * width + k];
    }
  }
};

// Cuts the weight of some rows into equal strata, and picks the row at one place in each. That of
// stratum k is the fractional part of offset + k * turn. An index is a stretch of strata.
struct PickStrata {
  RowList among;
  const double* running_weights;  // Null if all weights are 1.
  i64 strata;
  double offset;
  double turn;
  u32* picks;

  template <class Team>
  TERCET_HD void operator()(i64 stretch, const Team& team) const {
    const IndexRange own = own_part(stretch, strata, team);
    const bool equal = running_weights == nullptr;
    const double total = equal ? among.count : running_weights[among.count - 1];
    const double stratum = total / strata;
    i64 pick = 0;
    for (i64 k = own.first; k < own.end; ++k) {
      const double turns = offset + k * turn;
      // Rounding must not carry a pick past the last row that has weight.
      const double target = smaller((k + (turns - floor(turns))) * stratum, total * (1 - 0x1p-52));
      pick =
          equal ? static_cast<i64>(target)
                : gallop(pick, among.count - 1, [&](i64 j) { return running_weights[j] > target; });
      picks[k] = static_cast<u32>(among[pick]);
    }
  }
};

}  // namespace tercet
