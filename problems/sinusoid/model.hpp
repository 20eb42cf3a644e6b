// y = offset + the sum over harmonics k of a_k sin(2 pi k f t) + b_k cos(2 pi k f t), with variance
// y_err^2 + jitter^2. The parameters are f, then a and b of each harmonic, offset and jitter.
#pragma once

#include "kernels/linear.hpp"
#include "kernels/portable.hpp"
#include "kernels/special.hpp"

namespace tercet {

template <int max_harmonics>
struct SinusoidModel {
  static constexpr int max_linear = 2 * max_harmonics + 1;
  static constexpr int max_size = max_linear + 2;
  enum : int { time, value, noise, row_size };

  // Rows of t - t0, y - level and noise: the weight 1 / variance if the jitter is fixed, and
  // otherwise y_err^2.
  const double* table;
  int rows;
  int harmonics;
  bool free_jitter;
  double level;
  double variance_unit;  // Of the data's order, so that products of variances do not overflow.
  double constant;

  TERCET_HD int linear_count() const { return max_harmonics == 1 ? 3 : 2 * harmonics + 1; }
  TERCET_HD static constexpr int linear_index(int k) { return 1 + k; }
  TERCET_HD int size() const { return linear_count() + 2; }

  template <class T>
  TERCET_HD T log_like(const T* parameters) const {
    T chi2(0.0);
    const T normalization =
        for_each_row(parameters, [&](const double* row, const T* waves, const T& weight) {
          const T miss = residual(parameters, row, waves);
          chi2 += weight * miss * miss;
        });
    return normalization - 0.5 * chi2;
  }

  template <class T>
  TERCET_HD T log_like(const T* parameters, T* gradient) const {
    const T* amplitudes = parameters + 1;
    T chi2(0.0);
    T by_frequency(0.0);
    T by_offset(0.0);
    T by_variance(0.0);
    T by_amplitude[2 * max_harmonics];
    for (T& sum : by_amplitude) sum = T(0.0);
    const T normalization =
        for_each_row(parameters, [&](const double* row, const T* waves, const T& weight) {
          const T miss = residual(parameters, row, waves);
          const T pull = weight * miss;
          T by_phase(0.0);
          for (int k = 0; k < wave_count(); k += 2) {
            by_phase +=
                (0.5 * k + 1) * (amplitudes[k] * waves[k + 1] - amplitudes[k + 1] * waves[k]);
          }
          for (int k = 0; k < wave_count(); ++k) by_amplitude[k] += pull * waves[k];
          chi2 += pull * miss;
          by_frequency += pull * row[time] * by_phase;
          by_offset += pull;
          by_variance += pull * pull - weight;
        });
    gradient[0] = two_pi * by_frequency;
    for (int k = 0; k < wave_count(); ++k) gradient[1 + k] = by_amplitude[k];
    gradient[offset()] = by_offset;
    gradient[jitter()] = by_variance * parameters[jitter()];
    return normalization - 0.5 * chi2;
  }

  template <class T>
  TERCET_HD void linear_system(const T* parameters, LinearSystem<T, max_linear>& system) const {
    const int last = wave_count();  // The offset.
    T chi2(0.0);
    for (int i = 0; i <= last; ++i) {
      system.moment[i] = T(0.0);
      system.origin[i] = i == last ? level : 0;
      for (int j = 0; j <= i; ++j) system.gram[i][j] = T(0.0);
    }
    const T normalization =
        for_each_row(parameters, [&](const double* row, const T* waves, const T& weight) {
          for (int i = 0; i < last; ++i) {
            const T weighted = weight * waves[i];
            system.moment[i] += weighted * row[value];
            system.gram[last][i] += weighted;
            for (int j = 0; j <= i; ++j) system.gram[i][j] += weighted * waves[j];
          }
          system.moment[last] += weight * row[value];
          system.gram[last][last] += weight;
          chi2 += weight * (row[value] * row[value]);
        });
    system.constant = normalization - 0.5 * chi2;
  }

 private:
  TERCET_HD int wave_count() const { return linear_count() - 1; }
  TERCET_HD int offset() const { return size() - 2; }
  TERCET_HD int jitter() const { return size() - 1; }

  template <class T>
  TERCET_HD T residual(const T* parameters, const double* row, const T* waves) const {
    T miss = row[value] - (parameters[offset()] - level);
    for (int k = 0; k < wave_count(); ++k) miss -= parameters[1 + k] * waves[k];
    return miss;
  }

  // Calls body(row, waves, weight), where the waves are the sine and cosine of each harmonic.
  // Returns the log of the likelihood's normalising constant.
  template <class T, class Body>
  TERCET_HD T for_each_row(const T* parameters, const Body& body) const {
    const T frequency = parameters[0];
    const auto visit = [&](const double* row, const T& weight) {
      const SineCosine<T> first = sincos_turns(frequency * row[time]);
      T waves[2 * max_harmonics];
      waves[0] = first.sine;
      waves[1] = first.cosine;
      for (int k = 2; k < wave_count(); k += 2) {
        waves[k] = waves[k - 2] * first.cosine + waves[k - 1] * first.sine;
        waves[k + 1] = waves[k - 1] * first.cosine - waves[k - 2] * first.sine;
      }
      body(row, waves, weight);
    };
    const double* end = table + rows * row_size;
    if (!free_jitter) {
      for (const double* row = table; row != end; row += row_size) visit(row, T(row[noise]));
      return T(constant);
    }
    // One logarithm serves several rows.
    constexpr int rows_per_log = 8;
    const T jitter2 = parameters[jitter()] * parameters[jitter()];
    T log_weights(0.0);
    for (const double* row = table; row != end;) {
      T product(1.0);
      for (int k = 0; k < rows_per_log && row != end; ++k, row += row_size) {
        const T weight = 1.0 / (row[noise] + jitter2);
        product *= weight * variance_unit;
        visit(row, weight);
      }
      log_weights += log(product);
    }
    return constant + 0.5 * log_weights;
  }
};

inline constexpr int most_harmonics = 6;

// The plain sinusoid has a kernel of its own, whose sums all stay in registers.
using PlainSinusoidModel = SinusoidModel<1>;
using HarmonicSinusoidModel = SinusoidModel<most_harmonics>;

}  // namespace tercet
