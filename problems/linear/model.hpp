// A linear model as the general samplers see it, with a hand-derived gradient.
//
// The parameters are one for each coefficient, then for the horseshoe a local scale for each, then
// sigma and the global parameter. A parameterisation maps them to coefficients. Where their priors
// are not the model's own, the likelihood is multiplied by the ratio, so the posterior and the
// evidence hold.
//
// The density is a sequence of passes over vectors and matrix products, which an engine runs:
//   template <Pass pass> void run(const Arrays<T>&) const;
//   void multiply(const Factor&, const T* from, int stride, T* to) const;
// On a CPU it works on one point in each SIMD lane. On a GPU it works on all points at once, and
// those of `from` lie `stride` apart.
#pragma once

#include "kernels/gibbs/shrinkage.hpp"
#include "kernels/gibbs/spectrum.hpp"

namespace tercet::linear {

enum class Parameterization {
  plain,      // The coefficients themselves.
  horseshoe,  // A shrunk coefficient over its sd.
  whitened,   // Standard normal given sigma, under normal priors like the real ones.
};

// The prior of a whitened parameter is wider than its posterior, and that of ln sigma, in place of
// an inverse gamma, is a Student-t near the data's own scatter.
inline constexpr double whitened_prior_sd = 3;

enum class Pass { axis_moves, coefficients, residuals, value, slopes, axis_slopes, rest_slopes };

// The arrays of one point. Each comment gives a length.
template <class T>
struct Arrays {
  const T* parameters;  // size()
  T* along;             // axes: the parameters' parts along the axes.
  T* per_axis;          // axes
  T* beta;              // count
  T* residual;          // height
  T* pull;              // count
  T* gradient;          // size()
  T* log_like;          // 1
};

struct Factor {
  Columns matrix;
  int columns;
  bool transposed;
};

struct Formulas {
  // By columns: x (height by count), then the axes (count by spectrum.axes). Then the vectors y,
  // prior means, reference sds, 1 if shrunk, singular values and projections.
  const double* table;
  int count;
  int height;
  bool is_triangle;
  bool is_lasso;
  Parameterization form;
  Spectrum spectrum;  // Its pointers are not set.
  ScalePrior noise;
  Prior noise_stand_in;
  double slab_precision;
  double constant;  // What the ratio of the priors adds to the log likelihood everywhere.

  TERCET_HD int size() const { return (form == Parameterization::horseshoe ? 2 : 1) * count + 2; }

  // Fills `beta`, and starts `log_like` at the log of the whitened form's Jacobian, over that of
  // the reference sds.
  template <class Engine, class T>
  void place(const Engine& engine, const Arrays<T>& at) const {
    if (form == Parameterization::whitened) {
      if (!spans()) engine.multiply({axes(), spectrum.axes, true}, at.parameters, size(), at.along);
      engine.template run<Pass::axis_moves>(at);
      engine.multiply({axes(), spectrum.axes, false}, at.per_axis, spectrum.axes, at.beta);
    }
    engine.template run<Pass::coefficients>(at);
  }

  template <bool with_gradient, class Engine, class T>
  void evaluate(const Engine& engine, const Arrays<T>& at) const {
    place(engine, at);
    engine.multiply({x(), count, false}, at.beta, count, at.residual);
    engine.template run<Pass::residuals>(at);
    if constexpr (with_gradient) {
      engine.multiply({x(), count, true}, at.residual, height, at.pull);
      engine.template run<Pass::slopes>(at);
      if (form != Parameterization::whitened) return;
      engine.multiply({axes(), spectrum.axes, true}, at.pull, count, at.per_axis);
      engine.template run<Pass::axis_slopes>(at);
      if (spans()) return;
      engine.multiply({axes(), spectrum.axes, false}, at.per_axis, spectrum.axes, at.pull);
      engine.template run<Pass::rest_slopes>(at);
    } else {
      engine.template run<Pass::value>(at);
    }
  }

  // A thread of the team writes only the elements whose index is its rank, modulo the team's size.
  // The first also writes the scalars.
  template <Pass pass, class T, class Team>
  TERCET_HD void run(const Arrays<T>& at, const Team& team) const {
    if constexpr (pass == Pass::axis_moves) {
      move_along_axes(at, team);
    } else if constexpr (pass == Pass::coefficients) {
      fill_coefficients(at, team);
    } else if constexpr (pass == Pass::residuals) {
      for (int i = team.rank(); i < height; i += team.size())
        at.residual[i] = y()[i] - at.residual[i];
    } else if constexpr (pass == Pass::value || pass == Pass::slopes) {
      score<pass == Pass::slopes>(at, team);
    } else if constexpr (pass == Pass::axis_slopes) {
      unwhiten_slopes(at, team);
    } else {
      for (int j = team.rank(); j < count; j += team.size()) at.gradient[j] += at.pull[j];
    }
  }

 private:
  enum : int { means, sds, shrunk };

  TERCET_HD bool spans() const { return spectrum.axes == count; }
  TERCET_HD Columns x() const { return {table, nullptr, height, is_triangle}; }
  TERCET_HD Columns axes() const { return {x().column(count), nullptr, count, false}; }
  TERCET_HD const double* y() const { return axes().column(spectrum.axes); }
  TERCET_HD double vector(int which, int j) const { return y()[height + which * count + j]; }
  TERCET_HD bool is_horseshoe(int j) const {
    return form == Parameterization::horseshoe && vector(shrunk, j) > 0;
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

  // Where the axes do not span the space, the rest keeps its prior.
  template <class T>
  TERCET_HD T rest_sd(const T& sigma) const {
    return spans() ? T(0.0) : spectrum.prior_sd(sigma);
  }

  template <class T>
  TERCET_HD const T* along(const Arrays<T>& at) const {
    return spans() ? at.parameters : at.along;
  }

  template <class T, class Team>
  TERCET_HD void move_along_axes(const Arrays<T>& at, const Team& team) const {
    const Spectrum axes_of = located_spectrum();
    const T sigma = at.parameters[size() - 2];
    const T rest = rest_sd(sigma);
    T log_jacobian(0.0);
    for (int k = team.rank(); k < spectrum.axes; k += team.size()) {
      const AxisNormal<T> axis = axes_of.conditional(k, sigma);
      at.per_axis[k] = axis.mean + (axis.sd - rest) * along(at)[k];
      log_jacobian += log(axis.sd);
    }
    log_jacobian = team.sum(log_jacobian);
    if (!spans()) log_jacobian += static_cast<double>(count - spectrum.axes) * log(rest);
    if (team.rank() == 0) *at.log_like = log_jacobian;
  }

  template <class T, class Team>
  TERCET_HD void fill_coefficients(const Arrays<T>& at, const Team& team) const {
    const T* parameters = at.parameters;
    if (form == Parameterization::whitened) {
      const T rest = rest_sd(parameters[size() - 2]);
      for (int j = team.rank(); j < count; j += team.size())
        at.beta[j] = vector(means, j) + vector(sds, j) * (at.beta[j] + rest * parameters[j]);
      return;
    }
    for (int j = team.rank(); j < count; j += team.size())
      at.beta[j] = is_horseshoe(j) ? parameters[j] * sqrt(variance(parameters, j)) : parameters[j];
    if (team.rank() == 0) *at.log_like = T(0.0);
  }

  // `pull` is x' times the residuals. In the whitened form it leaves there the slopes by the
  // coefficients in reference sds, whose parts along the axes the gradient still lacks.
  template <bool with_gradient, class T, class Team>
  TERCET_HD void score(const Arrays<T>& at, const Team& team) const {
    const T* parameters = at.parameters;
    const T sigma = parameters[size() - 2];
    const T log_sigma = log(sigma);
    const T weight = 1.0 / (sigma * sigma);
    T chi2(0.0);
    for (int i = team.rank(); i < height; i += team.size())
      chi2 += weight * at.residual[i] * at.residual[i];
    T total = -0.5 * chi2;

    // Slopes by the logarithms of sigma and of the global parameter.
    T by_sigma = chi2;
    T by_global(0.0);
    const T lambda = is_lasso ? T(sqrt(parameters[size() - 1])) : T(1.0);
    const T log_lambda = is_lasso ? T(log(lambda)) : T(0.0);
    const T inverse_sd = spectrum.is_conjugate ? T(1.0 / sigma) : T(1.0);
    const T rest = rest_sd(sigma);
    constexpr double stand_in_precision = 1 / (whitened_prior_sd * whitened_prior_sd);
    for (int j = team.rank(); j < count; j += team.size()) {
      const T beta = at.beta[j];
      T slope = with_gradient ? T(weight * at.pull[j]) : T(0.0);
      if (form == Parameterization::whitened) {
        total += (0.5 * stand_in_precision) * parameters[j] * parameters[j];
        if (vector(shrunk, j) > 0) {
          total += log_lambda - lambda * fabs(beta);
          slope -= select(beta < T(0.0), -lambda, lambda);
          by_global += 0.5 * (1.0 - lambda * fabs(beta));
        } else {
          const T z = (beta - vector(means, j)) * (inverse_sd * (1 / vector(sds, j)));
          total -= 0.5 * z * z + (spectrum.is_conjugate ? log_sigma : T(0.0));
          slope -= z * inverse_sd * (1 / vector(sds, j));
          if (spectrum.is_conjugate) by_sigma += z * z - 1.0;
        }
        if constexpr (with_gradient) {
          slope *= vector(sds, j);
          at.pull[j] = slope;
          at.gradient[j] = rest * slope + parameters[j] * stand_in_precision;
          if (spectrum.is_conjugate) by_sigma += rest * parameters[j] * slope;
        }
      } else if constexpr (with_gradient) {
        at.gradient[j] = slope;
        if (form == Parameterization::horseshoe) at.gradient[count + j] = T(0.0);
        if (!is_horseshoe(j)) continue;
        const T square = variance(parameters, j);
        const T by_log_sd = slope * beta * (1.0 - slab_precision * square);
        at.gradient[j] = slope * sqrt(square);
        at.gradient[count + j] = by_log_sd / parameters[count + j];
        by_global += by_log_sd;
      }
    }
    total = team.sum(total);
    if constexpr (with_gradient) {
      by_sigma = team.sum(by_sigma) - spectrum.rows;
      by_global = team.sum(by_global);
    }
    if (team.rank() != 0) return;
    total += constant + *at.log_like - spectrum.rows * (log_sigma + half_log_two_pi);
    if (noise.is_inverse_gamma()) {
      total += noise.log_kernel(log_sigma) - noise_stand_in.log_density(log_sigma);
      by_sigma +=
          2.0 * (noise.scale * weight - noise.shape) - noise_stand_in.log_density_slope(log_sigma);
    }
    // NaN comes only of overflow, far out in a prior.
    *at.log_like = select(total < T(infinity()), total, T(-infinity()));
    if constexpr (with_gradient) {
      at.gradient[size() - 2] = by_sigma / sigma;
      at.gradient[size() - 1] = by_global / parameters[size() - 1];
    }
  }

  // `per_axis` has the slopes along the axes. If those do not span the space, it gets the multiple
  // of each that the gradient lacks.
  template <class T, class Team>
  TERCET_HD void unwhiten_slopes(const Arrays<T>& at, const Team& team) const {
    const Spectrum axes_of = located_spectrum();
    const T sigma = at.parameters[size() - 2];
    const T rest = rest_sd(sigma);
    const T rest_slope = spectrum.is_conjugate ? rest : T(0.0);
    T by_sigma(0.0);
    for (int k = team.rank(); k < spectrum.axes; k += team.size()) {
      const AxisNormal<T> axis = axes_of.conditional(k, sigma);
      const T slope = at.per_axis[k];
      by_sigma += slope * (axis.mean_slope + (axis.sd_slope - rest_slope) * along(at)[k]) +
                  axis.sd_slope / axis.sd;
      if (spans()) {
        at.gradient[k] += axis.sd * slope;
      } else {
        at.per_axis[k] = (axis.sd - rest) * slope;
      }
    }
    by_sigma = team.sum(by_sigma) + (spectrum.is_conjugate ? count - spectrum.axes : 0.0);
    if (team.rank() == 0) at.gradient[size() - 2] += by_sigma / sigma;
  }
};

// A CPU keeps the arrays on its stack, and a GPU is checked against a CPU.
inline constexpr int most_latents = 5000;

}  // namespace tercet::linear
