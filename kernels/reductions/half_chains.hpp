// The sums over half chains from which R-hat and the ESS follow.
#pragma once

#include "kernels/reductions/reduce.hpp"

namespace tercet {

// A lone thread keeps several running sums, so that its additions need not wait.
template <class Team, class Term>
TERCET_HD double sum_by_team(const Team& team, i64 count, const Term& term) {
  constexpr int ways = __is_empty(Team) ? 16 : 1;
  double running[ways] = {};
  i64 i = team.rank();
  for (; ways > 1 && i + ways <= count; i += ways) {
    for (int way = 0; way < ways; ++way) running[way] += term(i + way);
  }
  double sum = 0;
  for (; i < count; i += team.size()) sum += term(i);
  for (const double part : running) sum += part;
  return team.sum(sum);
}

// Half 2c is the start of chain c and half 2c + 1 its end. An odd chain loses its middle draw.
struct Halves {
  // Zeros after each half, so that vector loops need no remainder.
  static constexpr int padding = 8;

  i64 count;
  i64 length;
  i64 chain_length;
  double* deviations;  // Each half less its own mean.
  double* means;
  double* squares;  // Of each half's deviations. Exactly zero if it is constant.

  TERCET_HD i64 stride() const { return length + padding; }
  TERCET_HD double* row(i64 half) const { return deviations + half * stride(); }
};

// Of values that are already in the rows.
struct CenterHalves {
  Halves halves;

  template <class Team>
  TERCET_HD void operator()(i64 half, const Team& team) const {
    double* row = halves.row(half);
    const i64 length = halves.length;
    // Summing differences from the first draw makes the mean of a constant exact.
    const double first = row[0];
    const double mean =
        first + sum_by_team(team, length, [=](i64 t) { return row[t] - first; }) / length;
    for (i64 t = team.rank(); t < length; t += team.size()) row[t] -= mean;
    for (int t = team.rank(); t < Halves::padding; t += team.size()) row[length + t] = 0;
    const double squares = sum_by_team(team, length, [=](i64 t) { return row[t] * row[t]; });
    if (team.rank() != 0) return;
    halves.means[half] = mean;
    halves.squares[half] = squares;
  }
};

// Takes series(i) as draw i of all the chains, one after another.
template <class Series>
struct FillHalves {
  Series series;
  Halves halves;

  template <class Team>
  TERCET_HD void operator()(i64 half, const Team& team) const {
    const i64 first =
        half / 2 * halves.chain_length + half % 2 * (halves.chain_length - halves.length);
    double* row = halves.row(half);
    for (i64 t = team.rank(); t < halves.length; t += team.size()) row[t] = series(first + t);
    team.barrier();
    CenterHalves{halves}(half, team);
  }
};

// Sequence 2g pools the first halves of group g's chains, and 2g + 1 the second. All means are
// taken from that of the first half, so that equal ones have a variance of exactly zero.
struct SequenceSums : Sums<1> {
  const double* means;
  i64 chains_per_group;

  TERCET_HD Terms operator()(i64 sequence, i64 chain) const {
    return {means[2 * (sequence / 2 * chains_per_group + chain) + sequence % 2] - means[0]};
  }
};

struct HalfScatter : Sums<6> {
  enum Term {
    within_halves,
    offsets,
    half_squares,
    sequence_squares,
    group_squares,
    within_sequences
  };

  Halves halves;
  const double* sequence_sums;
  i64 chains_per_group;

  TERCET_HD Terms operator()(i64 /*row*/, i64 half) const {
    const double* sums = sequence_sums + half / (2 * chains_per_group) * 2;
    const double own = halves.means[half] - halves.means[0];
    const double sequence = sums[half % 2] / chains_per_group;
    const double group = (sums[0] + sums[1]) / (2 * chains_per_group);
    return {halves.squares[half], own,           own * own,
            sequence * sequence,  group * group, (own - sequence) * (own - sequence)};
  }
};

// A row is 16 lags, and an element one place in the deviations.
struct LaggedProducts : Sums<16> {
  Halves halves;
  i64 first_lag;

  TERCET_HD Terms operator()(i64 row, i64 i) const {
    const i64 lag = first_lag + row * terms;
    const i64 left = halves.length - i % halves.stride() - lag;
    const double early = halves.deviations[i];
    Terms products;
    TERCET_UNROLL
    for (int k = 0; k < terms; ++k)
      products.values[k] = k < left ? early * halves.deviations[i + lag + k] : 0;
    return products;
  }
};

}  // namespace tercet
