// What becomes of each draw of a Gibbs chain, on the device that made it. See
// host/samplers/gibbs/keeper.hpp.
#pragma once

#include "kernels/draw_sink.hpp"
#include "kernels/gibbs/display.hpp"

namespace tercet::linear {

// For each chain and coefficient: its mean, its sum of squared deviations, and its sums over blocks
// of draws.
struct RunningSums {
  int size;
  int blocks_per_chain;
  double* means;  // [chain][coefficient]
  double* squares;
  double* blocks;  // [chain][block][coefficient]

  // A chain's blocks merge in pairs whenever they are all full, so their length follows from its.
  TERCET_HD i64 block_length(i64 chain_length) const {
    i64 length = 1;
    while (length * blocks_per_chain < chain_length) length *= 2;
    return length;
  }

  // The coefficients lie `stride` apart.
  template <class Team>
  TERCET_HD void add(i64 chain, i64 draw, const double* values, i64 stride,
                     const Team& team) const {
    double* own = blocks + chain * blocks_per_chain * size;
    const i64 length = block_length(draw + 1);
    if (length > block_length(draw)) merge(own, team);
    double* block = own + draw / length * size;
    double* mean = means + chain * size;
    double* square = squares + chain * size;
    const auto count = static_cast<double>(draw + 1);
    for (int j = team.rank(); j < size; j += team.size()) {
      const double value = values[j * stride];
      const double deviation = value - mean[j];
      block[j] += value;
      mean[j] += deviation / count;
      square[j] += deviation * (value - mean[j]);
    }
  }

 private:
  template <class Team>
  TERCET_HD void merge(double* own, const Team& team) const {
    for (i64 block = 0; block < blocks_per_chain; ++block) {
      const bool is_full = 2 * block < blocks_per_chain;
      for (int j = team.rank(); j < size; j += team.size())
        own[block * size + j] =
            is_full ? own[2 * block * size + j] + own[(2 * block + 1) * size + j] : 0;
    }
  }
};

struct Keep {
  Display display;
  double power;  // Of the global scale, in the global parameter.
  i64 first;     // The number of draws that each chain has made before.
  i64 thinning;
  DrawSink kept;
  // Only once it thins.
  DrawSink scales;
  RunningSums sums;

  // The coefficients are in the model's coordinates, and it changes them. Each thread of the team
  // must see those that are its own. Several chains may be told at once.
  template <class Team = SoloTeam>
  TERCET_HD void operator()(int chain, int draw, double* coefficients, double sigma,
                            double log_scale, const Team& team = {}) const {
    display.show(coefficients, team);
    const i64 at = first + draw;
    const i64 place = at / thinning;
    const bool is_kept = place * thinning == at;
    const double global = display.has_global ? exp(power * log_scale) : 0;
    for (int k = team.rank(); k < display.scale_count(); k += team.size()) {
      const double value = display.scale(k, sigma, global);
      if (thinning > 1) scales.write(k, chain, at, value);
      if (is_kept) kept.write(display.size + k, chain, place, value);
    }
    if (thinning > 1) sums.add(chain, at, coefficients, 1, team);
    if (!is_kept) return;
    for (int j = team.rank(); j < display.size; j += team.size())
      kept.write(j, chain, place, coefficients[j]);
  }
};

// Adds stored draws, from `first` to `end`, to the sums. An index is a chain.
struct SumDraws {
  DrawSink draws;
  RunningSums sums;
  i64 first;
  i64 end;

  template <class Team>
  TERCET_HD void operator()(i64 chain, const Team& team) const {
    for (i64 draw = first; draw < end; ++draw) {
      sums.add(chain, draw, draws.values + chain * draws.chain_stride + draw,
               draws.parameter_stride, team);
    }
  }
};

}  // namespace tercet::linear
