// Gibbs sampling under a shrinkage prior with more rows than coefficients. It needs only the
// triangular factor of the data, so a sweep costs nothing in the rows.
//
// The coefficients are in order of strength. Those that the data determine are held while the
// global scale moves, and the others move with it. A sweep of the coordinates suits the prior. A
// sweep of directions that are independent under a typical normal prior undoes correlated
// predictors; each of those involves only its own coefficient and stronger ones, which shrinkage
// does not pin.
//
// A chain is a SIMD lane, or a team on a GPU. The threads of a team share the vectors, and each
// makes all the random draws, so that their number changes only the rounding.
#pragma once

#include "kernels/gibbs/draw_writer.hpp"
#include "kernels/gibbs/shrinkage.hpp"

namespace tercet::linear {

// The operations of one sweep, roughly.
struct SweepCost {
  TERCET_HD explicit SweepCost(int size) : vector(8.0 * size * size), scalar(400.0 * size + 3000) {}
  TERCET_HD double total() const { return vector + scalar; }

  double vector;
  double scalar;  // Those that make and use random numbers.
};

struct TallSweep {
  // A chain's state is its coefficients, ln sigma and ln scale, which make a draw; then its local
  // precisions. Its scratch comes after.
  TERCET_HD int draw_size() const { return size + 2; }
  TERCET_HD int state_size() const { return 2 * size + 2; }
  TERCET_HD int memory_size() const { return 4 * size + 2; }

  int size;
  int unshrunk;
  int strong;  // With the unshrunk.
  double rows;
  double least_squares;  // The sum of squares that no coefficients explain.
  Columns x;
  const double* y;
  Columns directions;
  Columns images;  // x times the directions.
  const double* means;
  const int* order;  // The model's index of each coefficient.
  ScalePrior noise;
  Shrinkage shrinkage;
  u64 seed;
  int sweeps_per_draw;
  int draws_per_direction_sweep;

  // The whole team must see the state before it, and does after it.
  template <class T, class Team = SoloTeam>
  TERCET_HD void advance(T* memory, u32 first_chain, u32 draw, const Team& team = {}) const {
    const Coefficients<T> beta = {memory, memory + draw_size(), size, unshrunk, means};
    T* residual = memory + state_size();
    T* work = residual + size;
    T log_sigma = memory[size];
    T log_scale = memory[size + 1];
    LaneRandom<T> random(seed, Purpose::gibbs, first_chain, draw);
    for (int sweep = 0; sweep < sweeps_per_draw; ++sweep) {
      const T weight = exp(-2.0 * log_sigma);
      log_scale += rescale_weak(beta, log_scale, weight, residual, work, random, team);
      if (strong < size) log_scale = next_log_scale(shrinkage, log_scale, beta, random, team);
      sweep_coordinates(x, residual, weight, shrinkage, T(exp(log_scale)), beta, random, team);
      if (draw % draws_per_direction_sweep == 0)
        sweep_directions(beta, weight, residual, work, random, team);
      if (noise.is_free()) log_sigma = next_log_sigma(log_sigma, residual, random, team);
    }
    if (team.rank() == 0) {
      memory[size] = log_sigma;
      memory[size + 1] = log_scale;
    }
    team.barrier();
  }

 private:
  // Returns the step of the log scale, and leaves the residuals computed afresh.
  template <class T, class Team>
  TERCET_HD T rescale_weak(const Coefficients<T>& beta, const T& log_scale, const T& weight,
                           T* residual, T* weak_fit, LaneRandom<T>& random,
                           const Team& team) const {
    for (int i = team.rank(); i < size; i += team.size()) {
      residual[i] = T(y[i]);
      weak_fit[i] = T(0.0);
    }
    for (int j = 0; j < strong; ++j) x.add(j, T(-beta.value[j]), residual, team);
    for (int j = strong; j < size; ++j) x.add(j, beta.value[j], weak_fit, team);
    T pull(0.0);
    T curvature(0.0);
    for (int i = team.rank(); i < size; i += team.size()) {
      pull += weight * weak_fit[i] * residual[i];
      curvature += weight * weak_fit[i] * weak_fit[i];
    }
    pull = team.sum(pull);
    curvature = team.sum(curvature);
    const ScaleMove<T, Team> move(shrinkage, log_scale, beta.first(strong), beta.after(strong),
                                  team);
    const auto log_density = [&](const T& step) {
      const T growth = exp(step);
      return move(step) + growth * (pull - 0.5 * growth * curvature);
    };
    const T step = shrinkage.global.is_free() ? slice(T(0.0), log_density, random) : T(0.0);
    const T growth = exp(step);
    const T factor = exp(-2.0 * step);
    for (int j = strong + team.rank(); j < size; j += team.size()) {
      beta.value[j] *= growth;
      beta.local[j] = shrinkage.rescaled(beta.local[j], factor);
    }
    for (int i = team.rank(); i < size; i += team.size()) residual[i] -= growth * weak_fit[i];
    team.barrier();
    return step;
  }

  template <class T, class Team>
  TERCET_HD void sweep_directions(const Coefficients<T>& beta, const T& weight, T* residual,
                                  T* precision, LaneRandom<T>& random, const Team& team) const {
    for (int j = team.rank(); j < size; j += team.size())
      precision[j] = shrinkage.precision(beta.local[j], j >= unshrunk);
    for (int j = team.rank(); j < unshrunk; j += team.size()) beta.value[j] -= means[j];
    for (int k = 0; k < size; ++k) {
      const double* direction = directions.column(k);
      T pull(0.0);
      T curvature(0.0);
      for (int j = team.rank(); j <= k; j += team.size()) {
        const T part = direction[j] * precision[j];
        pull -= part * beta.value[j];
        curvature += part * direction[j];
      }
      pull = team.sum(pull) + weight * images.dot(k, residual, team);
      const T sd = 1.0 / sqrt(team.sum(curvature) + weight * images.squared_norms[k]);
      const T step = sd * (sd * pull + random.normal());
      directions.add(k, step, beta.value, team);
      images.add(k, T(-step), residual, team);
    }
    for (int j = team.rank(); j < unshrunk; j += team.size()) beta.value[j] += means[j];
    team.barrier();
  }

  template <class T, class Team>
  TERCET_HD T next_log_sigma(const T& log_sigma, const T* residual, LaneRandom<T>& random,
                             const Team& team) const {
    T squares(0.0);
    for (int i = team.rank(); i < size; i += team.size()) squares += residual[i] * residual[i];
    squares = team.sum(squares) + least_squares;
    return slice(
        log_sigma,
        [&](const T& at) {
          return noise.log_kernel(at) - rows * at - 0.5 * squares * exp(-2.0 * at);
        },
        random);
  }
};

// Makes `draws` draws of each chain, from number `first` on. An index is a chain.
struct AdvanceChains {
  TallSweep sweep;
  DrawWriter writer;  // Its chain 0 is `first_chain`.
  double* states;     // [sweep.state_size()][chain]
  int chains;
  double* scratch;  // [chain][sweep.memory_size()]
  int first_chain;
  u32 first;
  int draws;

  template <class Team>
  TERCET_HD void operator()(i64 index, const Team& team) const {
    const int chain = first_chain + static_cast<int>(index);
    run(scratch + i64{chain} * sweep.memory_size(), chain, team);
  }

  // Advances one chain in each lane of T, from `chain` on. Spare lanes repeat the last one's state.
  template <class T, class Team>
  TERCET_HD void run(T* memory, int chain, const Team& team) const {
    constexpr int width = lanes_of<T>;
    const int count = chains - chain < width ? chains - chain : width;
    const int size = sweep.size;
    auto* numbers = reinterpret_cast<double*>(memory);
    double* reordered = numbers + i64{sweep.state_size()} * width;
    for (i64 i = team.rank(); i < sweep.state_size(); i += team.size()) {
      for (int k = 0; k < width; ++k)
        numbers[i * width + k] = states[i * chains + chain + (k < count ? k : count - 1)];
    }
    team.barrier();
    for (int draw = 0; draw < draws; ++draw) {
      sweep.advance(memory, chain, first + draw, team);
      for (int k = 0; !writer.is_warm_up() && k < count; ++k) {
        for (int j = team.rank(); j < size; j += team.size())
          reordered[sweep.order[j]] = numbers[j * width + k];
        team.barrier();
        writer(chain + k - first_chain, draw, reordered, exp(numbers[size * width + k]),
               numbers[(size + 1) * width + k], team);
      }
    }
    for (i64 i = team.rank(); i < sweep.state_size(); i += team.size()) {
      for (int k = 0; k < count; ++k) states[i * chains + chain + k] = numbers[i * width + k];
    }
  }
};

}  // namespace tercet::linear
