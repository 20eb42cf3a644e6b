// A linear model as the general samplers see it, with a hand-derived gradient.
//
// The parameters are one for each coefficient, then for the horseshoe a local scale for each, then
// sigma and the global parameter. A chart maps them to coefficients. Where their priors are not the
// model's own, the likelihood is multiplied by the ratio, so the posterior and the evidence hold.
#pragma once

#include "kernels/gibbs/shrinkage.hpp"
#include "kernels/gibbs/spectrum.hpp"

namespace tercet::linear {

enum class Chart {
  plain,      // The coefficients themselves.
  horseshoe,  // A shrunk coefficient over its sd.
  whitened,   // Standard normal given sigma, under normal priors like the real ones.
};

// The prior of a whitened parameter is wider than its posterior, and that of ln sigma, in place of
// an inverse gamma, is a Student-t near the data's own scatter.
inline constexpr double whitened_prior_sd = 3;

struct KernelLayout {
  // By columns: x (height by count), then the axes (count by spectrum.axes). Then the vectors y,
  // prior means, reference sds, 1 if shrunk, singular values and projections.
  const double* table;
  int count;
  int height;
  bool is_triangle;
  Chart chart;
  Spectrum spectrum;  // Its pointers are not set.
  ScalePrior noise;
  Prior noise_stand_in;
  double slab_precision;
  double constant;  // What the ratio of the priors adds to the log likelihood everywhere.
};

template <int capacity>
struct Kernel : KernelLayout {
  static constexpr int max_size = capacity;
  static constexpr int max_linear = 0;

  TERCET_HD int size() const { return (chart == Chart::horseshoe ? 2 : 1) * count + 2; }

  template <class T>
  TERCET_HD T log_like(const T* parameters) const {
    return evaluate<false>(parameters, static_cast<T*>(nullptr));
  }

  template <class T>
  TERCET_HD T log_like(const T* parameters, T* gradient) const {
    return evaluate<true>(parameters, gradient);
  }

  // Returns the log of the whitened chart's Jacobian, over that of the reference sds. It leaves the
  // parameters' parts along the axes in `along`.
  template <class T>
  TERCET_HD T place(const T* parameters, T* beta, T* along) const {
    if (chart != Chart::whitened) {
      for (int j = 0; j < count; ++j)
        beta[j] = is_horseshoe(j) ? parameters[j] * sqrt(variance(parameters, j)) : parameters[j];
      return T(0.0);
    }
    const Spectrum axes_of = located_spectrum();
    const T& sigma = parameters[size() - 2];
    // Where the axes do not span the space, the rest keeps its prior.
    const T rest = spans() ? T(0.0) : spectrum.prior_sd(sigma);
    T log_jacobian = static_cast<double>(count - spectrum.axes) * log(spectrum.prior_sd(sigma));
    for (int j = 0; j < count; ++j) beta[j] = rest * parameters[j];
    for (int k = 0; k < spectrum.axes; ++k) {
      along[k] = spans() ? parameters[k] : axes().dot(k, view(parameters));
      const AxisLaw<T> law = axes_of.law(k, sigma);
      axes().add(k, T(law.mean + (law.sd - rest) * along[k]), view(beta));
      log_jacobian += log(law.sd);
    }
    for (int j = 0; j < count; ++j) beta[j] = vector(means, j) + vector(sds, j) * beta[j];
    return log_jacobian;
  }

 private:
  enum : int { means, sds, shrunk };

  template <class T>
  TERCET_HD static Strided<T> view(const T* values) {
    return {const_cast<T*>(values)};
  }

  TERCET_HD bool spans() const { return spectrum.axes == count; }
  TERCET_HD Columns x() const { return {table, nullptr, height, is_triangle}; }
  TERCET_HD Columns axes() const { return {x().column(count), nullptr, count, false}; }
  TERCET_HD const double* y() const { return axes().column(spectrum.axes); }
  TERCET_HD double vector(int which, int j) const { return y()[height + which * count + j]; }
  TERCET_HD bool is_horseshoe(int j) const {
    return chart == Chart::horseshoe && vector(shrunk, j) > 0;
  }

  TERCET_HD Spectrum located_spectrum() const {
    Spectrum located = spectrum;
    located.singular = y() + height + 3 * count;
    located.projection = located.singular + spectrum.axes;
    return located;
  }

  template <class T>
  TERCET_HD T variance(const T* parameters, int j) const {
    const T sd = parameters[count + j] * parameters[size() - 1];
    return 1.0 / (1.0 / (sd * sd) + slab_precision);
  }

  template <bool with_gradient, class T>
  TERCET_HD T evaluate(const T* parameters, T* gradient) const {
    const T& sigma = parameters[size() - 2];
    const T log_sigma = log(sigma);
    const T weight = 1.0 / (sigma * sigma);
    T beta[capacity];
    T along[capacity];
    T residual[capacity];
    T total =
        constant + place(parameters, beta, along) - spectrum.rows * (log_sigma + half_log_two_pi);
    for (int i = 0; i < height; ++i) residual[i] = T(y()[i]);
    for (int j = 0; j < count; ++j) x().add(j, T(-beta[j]), view(residual));
    T chi2(0.0);
    for (int i = 0; i < height; ++i) chi2 += weight * residual[i] * residual[i];
    total -= 0.5 * chi2;

    // Slopes by the logarithms of sigma and of the global parameter.
    T by_sigma = chi2 - spectrum.rows;
    T by_global(0.0);
    if (noise.is_inverse_gamma()) {
      total += noise.log_kernel(log_sigma) - noise_stand_in.log_density(log_sigma);
      by_sigma +=
          2.0 * (noise.scale * weight - noise.shape) - noise_stand_in.log_density_slope(log_sigma);
    }
    const T lambda = chart == Chart::whitened ? T(sqrt(parameters[size() - 1])) : T(1.0);
    const T log_lambda = log(lambda);
    const T inverse_sd = 1.0 / spectrum.prior_sd(sigma);
    for (int j = 0; j < count; ++j) {
      T slope = with_gradient ? T(weight * x().dot(j, view(residual))) : T(0.0);
      if (chart == Chart::whitened) {
        total += (0.5 / (whitened_prior_sd * whitened_prior_sd)) * parameters[j] * parameters[j];
        if (vector(shrunk, j) > 0) {
          total += log_lambda - lambda * fabs(beta[j]);
          slope -= select(beta[j] < T(0.0), -lambda, lambda);
          by_global += 0.5 * (1.0 - lambda * fabs(beta[j]));
        } else {
          const T z = (beta[j] - vector(means, j)) * (inverse_sd * (1 / vector(sds, j)));
          total -= 0.5 * z * z + (spectrum.is_conjugate ? log_sigma : T(0.0));
          slope -= z * inverse_sd * (1 / vector(sds, j));
          if (spectrum.is_conjugate) by_sigma += z * z - 1.0;
        }
      }
      if constexpr (with_gradient) {
        gradient[j] = slope;
        if (chart == Chart::horseshoe) gradient[count + j] = T(0.0);
        if (!is_horseshoe(j)) continue;
        const T square = variance(parameters, j);
        const T by_log_sd = slope * beta[j] * (1.0 - slab_precision * square);
        gradient[j] = slope * sqrt(square);
        gradient[count + j] = by_log_sd / parameters[count + j];
        by_global += by_log_sd;
      }
    }
    if constexpr (with_gradient) {
      if (chart == Chart::whitened) by_sigma += unwhiten_slopes(parameters, along, beta, gradient);
      gradient[size() - 2] = by_sigma / sigma;
      gradient[size() - 1] = by_global / parameters[size() - 1];
    }
    // NaN comes only of overflow, far out in a prior.
    return select(total < T(infinity()), total, T(-infinity()));
  }

  // Turns slopes by the coefficients into slopes by the parameters, and returns that by ln sigma.
  template <class T>
  TERCET_HD T unwhiten_slopes(const T* parameters, const T* along, T* work, T* gradient) const {
    const Spectrum axes_of = located_spectrum();
    const T& sigma = parameters[size() - 2];
    const T rest = spans() ? T(0.0) : spectrum.prior_sd(sigma);
    const T rest_slope = spectrum.is_conjugate ? rest : T(0.0);
    T by_sigma(spectrum.is_conjugate ? count - spectrum.axes : 0.0);
    for (int j = 0; j < count; ++j) {
      work[j] = vector(sds, j) * gradient[j];
      by_sigma += rest_slope * parameters[j] * work[j];
      gradient[j] = rest * work[j] + parameters[j] * (1 / (whitened_prior_sd * whitened_prior_sd));
    }
    for (int k = 0; k < spectrum.axes; ++k) {
      const AxisLaw<T> law = axes_of.law(k, sigma);
      const T slope = axes().dot(k, view(work));
      by_sigma +=
          slope * (law.mean_slope + (law.sd_slope - rest_slope) * along[k]) + law.sd_slope / law.sd;
      if (spans()) {
        gradient[k] += law.sd * slope;
      } else {
        axes().add(k, T((law.sd - rest) * slope), view(gradient));
      }
    }
    return by_sigma;
  }
};

inline constexpr int most_cpu_parameters = 5000;
inline constexpr int most_gpu_parameters = 64;

}  // namespace tercet::linear
