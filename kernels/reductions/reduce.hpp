// Sums and maxima over long rows, in an order that does not depend on the threads.
//
// A reduction derives from Sums<N> or Maxima<N>, and gives the N terms of one element:
//   Terms operator()(i64 row, i64 i) const;
#pragma once

#include "kernels/team.hpp"

namespace tercet {

template <class FoldType, int term_count>
struct Reduction {
  using Fold = FoldType;
  static constexpr int terms = term_count;

  struct Terms {
    double values[term_count];
  };
};

template <int term_count>
using Sums = Reduction<Add, term_count>;
template <int term_count>
using Maxima = Reduction<Largest, term_count>;

inline constexpr int chunk_length = 2048;

// The kernel of a reduction: a team folds one chunk of one row.
template <class Of>
struct FoldChunks {
  Of reduction;
  i64 length;
  i64 chunks;     // Of each row.
  double* parts;  // [row][term][chunk]

  template <class Team>
  TERCET_HD void operator()(i64 index, const Team& team) const {
    using Fold = typename Of::Fold;
    // A lone thread keeps several running values, so that its additions need not wait.
    constexpr int ways = !__is_empty(Team) ? 1 : Of::terms > 2 ? 4 : 8;
    const i64 row = index / chunks;
    const i64 chunk = index % chunks;
    const i64 end = (chunk + 1) * chunk_length < length ? (chunk + 1) * chunk_length : length;
    double running[Of::terms][ways];
    for (auto& term : running) {
      for (double& way : term) way = Fold::start();
    }
    const auto take = [&](i64 i, int way) {
      const typename Of::Terms terms = reduction(row, i);
      TERCET_UNROLL
      for (int k = 0; k < Of::terms; ++k)
        running[k][way] = Fold::join(running[k][way], terms.values[k]);
    };
    i64 i = chunk * chunk_length + team.rank();
    for (; ways > 1 && i + ways <= end; i += ways) {
      for (int way = 0; way < ways; ++way) take(i + way, way);
    }
    for (; i < end; i += team.size()) take(i, 0);
    TERCET_UNROLL
    for (int k = 0; k < Of::terms; ++k) {
      double own = running[k][0];
      for (int way = 1; way < ways; ++way) own = Fold::join(own, running[k][way]);
      own = team.template fold<Fold>(own);
      if (team.rank() == 0) parts[(row * Of::terms + k) * chunks + chunk] = own;
    }
  }
};

// Of rows that lie one after another.
template <class Fold>
struct FoldValues : Reduction<Fold, 1> {
  const double* values;
  i64 length;

  TERCET_HD typename Reduction<Fold, 1>::Terms operator()(i64 row, i64 i) const {
    return {values[row * length + i]};
  }
};

}  // namespace tercet
