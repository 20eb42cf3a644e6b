// Gibbs sampling under a shrinkage prior with more rows than coefficients. It needs only the
// triangular factor of the data, so a sweep costs nothing in the rows.
//
// The coefficients are in order of strength. Those that the data determine are held while the
// global scale moves, and the others move with it. A sweep of the coordinates suits the prior. A
// sweep of directions that are independent under a typical normal prior undoes correlated
// predictors; each of those involves only its own coefficient and stronger ones, which shrinkage
// does not pin.
#pragma once

#include "kernels/gibbs/shrinkage.hpp"

namespace tercet::linear {

struct TallJob {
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
  ScalePrior noise;
  Shrinkage shrinkage;
  u64 seed;
  int sweeps_per_draw;
  int draws_per_direction_sweep;

  template <class T>
  TERCET_HD void advance(const Strided<T>& memory, u32 first_chain, u32 draw) const {
    const Coefficients<T> beta = {memory, memory.from(size + 2), size, unshrunk, means};
    const Strided<T> residual = memory.from(state_size());
    const Strided<T> work = residual.from(size);
    T& log_sigma = memory[size];
    T& log_scale = memory[size + 1];
    LaneRandom<T> random(seed, Purpose::gibbs, first_chain, draw);
    for (int sweep = 0; sweep < sweeps_per_draw; ++sweep) {
      const T weight = exp(-2.0 * log_sigma);
      log_scale += rescale_weak(beta, log_scale, weight, residual, work, random);
      if (strong < size) log_scale = next_log_scale(shrinkage, log_scale, beta, random);
      sweep_coordinates(x, residual, weight, shrinkage, T(exp(log_scale)), beta, random);
      if (draw % draws_per_direction_sweep == 0)
        sweep_directions(beta, weight, residual, work, random);
      if (noise.is_free()) log_sigma = next_log_sigma(log_sigma, residual, random);
    }
  }

 private:
  // Returns the step of the log scale, and leaves the residuals computed afresh.
  template <class T>
  TERCET_HD T rescale_weak(const Coefficients<T>& beta, const T& log_scale, const T& weight,
                           const Strided<T>& residual, const Strided<T>& weak_fit,
                           LaneRandom<T>& random) const {
    for (int i = 0; i < size; ++i) {
      residual[i] = T(y[i]);
      weak_fit[i] = T(0.0);
    }
    for (int j = 0; j < strong; ++j) x.add(j, T(-beta.value[j]), residual);
    for (int j = strong; j < size; ++j) x.add(j, beta.value[j], weak_fit);
    T pull(0.0);
    T curvature(0.0);
    for (int i = 0; i < size; ++i) {
      pull += weight * weak_fit[i] * residual[i];
      curvature += weight * weak_fit[i] * weak_fit[i];
    }
    const ScaleMove<T> move(shrinkage, log_scale, beta.first(strong), beta.after(strong));
    const auto log_density = [&](const T& step) {
      const T growth = exp(step);
      return move(step) + growth * (pull - 0.5 * growth * curvature);
    };
    const T step = shrinkage.global.is_free() ? slice(T(0.0), log_density, random) : T(0.0);
    const T growth = exp(step);
    const T factor = exp(-2.0 * step);
    for (int j = strong; j < size; ++j) {
      beta.value[j] *= growth;
      beta.local[j] = shrinkage.rescaled(beta.local[j], factor);
    }
    for (int i = 0; i < size; ++i) residual[i] -= growth * weak_fit[i];
    return step;
  }

  template <class T>
  TERCET_HD void sweep_directions(const Coefficients<T>& beta, const T& weight,
                                  const Strided<T>& residual, const Strided<T>& precision,
                                  LaneRandom<T>& random) const {
    for (int j = 0; j < size; ++j) precision[j] = shrinkage.precision(beta, j);
    for (int j = 0; j < unshrunk; ++j) beta.value[j] -= means[j];
    for (int k = 0; k < size; ++k) {
      const double* direction = directions.column(k);
      T pull = weight * images.dot(k, residual);
      T curvature = weight * images.squared_norms[k];
      for (int j = 0; j <= k; ++j) {
        const T part = direction[j] * precision[j];
        pull -= part * beta.value[j];
        curvature += part * direction[j];
      }
      const T sd = 1.0 / sqrt(curvature);
      const T step = sd * (sd * pull + random.normal());
      directions.add(k, step, beta.value);
      images.add(k, T(-step), residual);
    }
    for (int j = 0; j < unshrunk; ++j) beta.value[j] += means[j];
  }

  template <class T>
  TERCET_HD T next_log_sigma(const T& log_sigma, const Strided<T>& residual,
                             LaneRandom<T>& random) const {
    T squares(least_squares);
    for (int i = 0; i < size; ++i) squares += residual[i] * residual[i];
    return slice(
        log_sigma,
        [&](const T& at) {
          return noise.log_kernel(at) - rows * at - 0.5 * squares * exp(-2.0 * at);
        },
        random);
  }
};

}  // namespace tercet::linear
