// y = offset + a sin(2 pi f t) + b cos(2 pi f t), with variance y_err^2 + jitter^2.
#pragma once

#include "kernels/linear.hpp"
#include "kernels/portable.hpp"
#include "kernels/special.hpp"

namespace tercet {

struct SinusoidModel {
  static constexpr int max_size = 5;
  static constexpr int max_linear = 3;
  enum : int { frequency, sine_amplitude, cosine_amplitude, offset, jitter };
  enum : int { time, value, noise, row_size };

  // Rows of t - t0, y - level and noise: the weight 1 / variance if the jitter is fixed, and
  // otherwise y_err^2.
  const double* table;
  int rows;
  bool free_jitter;
  double level;
  double variance_unit;  // Of the data's order, so that products of variances do not overflow.
  double constant;

  TERCET_HD static constexpr int size() { return max_size; }
  TERCET_HD static constexpr int linear_count() { return max_linear; }
  TERCET_HD static constexpr int linear_index(int k) { return sine_amplitude + k; }

  template <class T>
  TERCET_HD T log_like(const T* parameters) const {
    T chi2(0.0);
    const T normalization = for_each_row(
        parameters, [&](const double* row, const SineCosine<T>& wave, const T& weight) {
          const T miss = residual(parameters, row, wave);
          chi2 += weight * miss * miss;
        });
    return normalization - 0.5 * chi2;
  }

  template <class T>
  TERCET_HD T log_like(const T* parameters, T* gradient) const {
    T chi2(0.0);
    T sums[max_size];
    for (T& sum : sums) sum = T(0.0);
    const T normalization = for_each_row(
        parameters, [&](const double* row, const SineCosine<T>& wave, const T& weight) {
          const T miss = residual(parameters, row, wave);
          const T pull = weight * miss;
          chi2 += pull * miss;
          const T by_phase =
              parameters[sine_amplitude] * wave.cosine - parameters[cosine_amplitude] * wave.sine;
          sums[frequency] += pull * row[time] * by_phase;
          sums[sine_amplitude] += pull * wave.sine;
          sums[cosine_amplitude] += pull * wave.cosine;
          sums[offset] += pull;
          sums[jitter] += pull * pull - weight;
        });
    for (int i = 0; i < max_size; ++i) gradient[i] = sums[i];
    gradient[frequency] *= two_pi;
    gradient[jitter] *= parameters[jitter];
    return normalization - 0.5 * chi2;
  }

  template <class T>
  TERCET_HD void linear_system(const T* parameters, LinearSystem<T, max_linear>& system) const {
    T chi2(0.0);
    for (int i = 0; i < max_linear; ++i) {
      system.moment[i] = T(0.0);
      system.origin[i] = linear_index(i) == offset ? level : 0;
      for (int j = 0; j <= i; ++j) system.gram[i][j] = T(0.0);
    }
    const T normalization = for_each_row(
        parameters, [&](const double* row, const SineCosine<T>& wave, const T& weight) {
          const T basis[max_linear] = {wave.sine, wave.cosine, T(1.0)};
          chi2 += weight * (row[value] * row[value]);
          for (int i = 0; i < max_linear; ++i) {
            const T weighted = weight * basis[i];
            system.moment[i] += weighted * row[value];
            for (int j = 0; j <= i; ++j) system.gram[i][j] += weighted * basis[j];
          }
        });
    system.constant = normalization - 0.5 * chi2;
  }

 private:
  template <class T>
  TERCET_HD T residual(const T* parameters, const double* row, const SineCosine<T>& wave) const {
    return row[value] - (parameters[offset] - level) - parameters[sine_amplitude] * wave.sine -
           parameters[cosine_amplitude] * wave.cosine;
  }

  // Calls body(row, wave, weight), and returns the log of the likelihood's normalising constant.
  template <class T, class Body>
  TERCET_HD T for_each_row(const T* parameters, const Body& body) const {
    const T f = parameters[frequency];
    const double* end = table + rows * row_size;
    if (!free_jitter) {
      for (const double* row = table; row != end; row += row_size) {
        body(row, sincos_turns(f * row[time]), T(row[noise]));
      }
      return T(constant);
    }
    // One logarithm serves several rows.
    constexpr int rows_per_log = 8;
    const T jitter2 = parameters[jitter] * parameters[jitter];
    T log_weights(0.0);
    for (const double* row = table; row != end;) {
      T product(1.0);
      for (int k = 0; k < rows_per_log && row != end; ++k, row += row_size) {
        const T weight = 1.0 / (row[noise] + jitter2);
        product *= weight * variance_unit;
        body(row, sincos_turns(f * row[time]), weight);
      }
      log_weights += log(product);
    }
    return constant + 0.5 * log_weights;
  }
};

}  // namespace tercet
