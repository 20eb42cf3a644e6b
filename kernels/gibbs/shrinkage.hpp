// The lasso and the regularised horseshoe as scale mixtures of normals, and their Gibbs steps.
//
// A shrunk coefficient is normal, with the precision `local` + slab_precision. Under the lasso its
// variance is exponential with the mean 2 scale^2, and lambda2 = 1 / scale^2. Under the horseshoe
// local = 1 / (scale lambda)^2, with a half-Cauchy lambda, and tau = scale.
#pragma once

#include "kernels/gibbs/scale.hpp"

namespace tercet::linear {

template <class T>
struct Strided {
  T* first;
  i64 stride = 1;

  TERCET_HD T& operator[](i64 i) const { return first[i * stride]; }
  TERCET_HD Strided from(i64 i) const { return {first + i * stride, stride}; }
};

// The first `unshrunk` have normal priors of their own, whose precisions are their `local`.
template <class T>
struct Coefficients {
  Strided<T> value;
  Strided<T> local;
  int count;
  int unshrunk = 0;
  const double* means = nullptr;  // Of the unshrunk.

  TERCET_HD double mean(int j) const { return j < unshrunk ? means[j] : 0; }
  TERCET_HD Coefficients first(int kept) const { return {value, local, kept, unshrunk, means}; }
  TERCET_HD Coefficients after(int skipped) const {
    return {value.from(skipped), local.from(skipped), count - skipped};
  }
};

struct Shrinkage {
  bool is_horseshoe = false;
  double slab_precision = 0;
  ScalePrior global = {};  // Of lambda2 or tau.

  TERCET_HD double power() const { return is_horseshoe ? 1 : -2; }  // Of the scale, in that.

  TERCET_HD double nearest_log_scale(double x) const {
    return global.nearest(power() * x) / power();
  }

  template <class T>
  TERCET_HD T precision(const Coefficients<T>& of, int j) const {
    return j < of.unshrunk ? of.local[j] : of.local[j] + slab_precision;
  }

  // After the variance is divided by `factor`.
  template <class T>
  TERCET_HD T rescaled(const T& local, const T& factor) const {
    return local * factor + slab_precision * (factor - 1.0);
  }

  template <class T>
  TERCET_HD T next_local(const T& value, const T& local, const T& scale,
                         LaneRandom<T>& random) const {
    if (is_horseshoe) {
      // The plain horseshoe's step through an exponential auxiliary, corrected for the slab.
      const T square = scale * scale;
      const T auxiliary = random.exponential() / (1.0 + square * local);
      const T trial = random.exponential() / (0.5 * value * value + auxiliary * square);
      const T u = random.uniform();
      return select(u * u * (1.0 + slab_precision / local) < 1.0 + slab_precision / trial, trial,
                    local);
    }
    // Inverse Gaussian, by the method of Michael, Schucany and Haas, in a form that cannot cancel.
    const T inverse_size = scale / larger(fabs(value), 1e-100 * scale);
    const T z = random.normal();
    const T a = 0.5 * z * z * inverse_size;
    const T ratio = 1.0 + a + sqrt(a * (a + 2.0));
    const T mean = inverse_size / (scale * scale);
    return select(random.uniform() * (ratio + 1.0) < ratio, mean / ratio, mean * ratio);
  }

  // A long step of the horseshoe's local precision, with its coefficient integrated out, so that it
  // can enter or leave the model at once. The log likelihood is pull x - curvature x^2 / 2.
  template <class T>
  TERCET_HD T jump_local(const T& local, const T& scale, const T& pull, const T& curvature,
                         LaneRandom<T>& random) const {
    const auto log_density = [&](const T& u) {
      const T inverse_total = 1.0 / (u + slab_precision + curvature);
      const T q = scale * scale * u;
      return 0.5 * (log(q / ((1.0 + q) * (1.0 + q)) * (u + slab_precision) * inverse_total) +
                    pull * pull * inverse_total);
    };
    const T trial = local * exp(32.0 * (random.uniform() - 0.5));
    return select(log_density(trial) > log_density(local) - random.exponential(), trial, local);
  }
};

// The log prior density after the log scale grows by a step. The `held` coefficients stay, while
// the sds of the `scaled` ones grow with it. For the lasso the held local precisions are integrated
// out, so they must be drawn again before they are used.
template <class T>
class ScaleMove {
 public:
  TERCET_HD ScaleMove(const Shrinkage& shrinkage, const T& log_scale, const Coefficients<T>& held,
                      const Coefficients<T>& scaled)
      : shrinkage_(shrinkage),
        log_scale_(log_scale),
        held_(held.after(held.unshrunk)),
        scaled_(scaled) {
    for (int j = 0; j < held_.count; ++j) held_size_ += fabs(held_.value[j]);
  }

  TERCET_HD T operator()(const T& step) const {
    const T x = log_scale_ + step;
    const T scale = exp(x);
    const T prior = shrinkage_.global.log_kernel(shrinkage_.power() * x);
    if (!shrinkage_.is_horseshoe)
      return prior - static_cast<double>(held_.count) * step - held_size_ / scale;
    const T square = scale * scale;
    const T factor = exp(-2.0 * step);
    const T of_held =
        log_product(held_.count, [&](int j) { return 1.0 + square * held_.local[j]; });
    // A variance cannot grow beyond the slab's: then this is infinite.
    const T of_scaled = log_product(scaled_.count, [&](int j) {
      const T q = square * shrinkage_.rescaled(scaled_.local[j], factor);
      return select(q > T(0.0), q * (1.0 + q) * (1.0 + q), T(infinity()));
    });
    return prior + static_cast<double>(held_.count) * step - of_held - 0.5 * of_scaled;
  }

 private:
  template <class Factor>
  TERCET_HD static T log_product(int count, const Factor& factor) {
    constexpr int factors_per_log = 4;
    T sum(0.0);
    for (int first = 0; first < count; first += factors_per_log) {
      T product(1.0);
      for (int j = first; j < first + factors_per_log && j < count; ++j) product *= factor(j);
      sum += log(product);
    }
    return sum;
  }

  const Shrinkage& shrinkage_;
  T log_scale_;
  Coefficients<T> held_;
  Coefficients<T> scaled_;
  T held_size_ = T(0.0);
};

// The next log scale, with every coefficient held.
template <class T>
TERCET_HD T next_log_scale(const Shrinkage& shrinkage, const T& log_scale,
                           const Coefficients<T>& all, LaneRandom<T>& random) {
  if (!shrinkage.global.is_free()) return log_scale;
  return log_scale +
         slice(T(0.0), ScaleMove<T>(shrinkage, log_scale, all, all.after(all.count)), random);
}

// Predictors, by columns. In a triangle, column j ends at row j.
struct Columns {
  const double* values;
  const double* squared_norms;
  int rows;
  bool is_triangle;

  TERCET_HD int length(int j) const { return is_triangle ? j + 1 : rows; }
  TERCET_HD const double* column(int j) const { return values + i64{j} * rows; }

  // Four partial sums, so that the additions need not wait for each other.
  template <class T>
  TERCET_HD T dot(int j, const Strided<T>& vector) const {
    if constexpr (lanes_of<T> == 1) {
      double sum = 0;
      for (int i = 0; i < length(j); ++i) sum += column(j)[i] * vector[i];
      return sum;
    } else {
      T sums[4] = {T(0.0), T(0.0), T(0.0), T(0.0)};
      int i = 0;
      for (; i + 4 <= length(j); i += 4) {
        for (int k = 0; k < 4; ++k) sums[k] += column(j)[i + k] * vector[i + k];
      }
      for (; i < length(j); ++i) sums[0] += column(j)[i] * vector[i];
      return (sums[0] + sums[1]) + (sums[2] + sums[3]);
    }
  }

  template <class T>
  TERCET_HD void add(int j, const T multiple, const Strided<T> vector) const {
    const double* from = column(j);
    for (int i = 0, end = length(j); i < end; ++i) vector[i] += from[i] * multiple;
  }
};

// Draws each local precision and then its coefficient. `weight` is 1 / sigma^2.
template <class T>
TERCET_HD void sweep_coordinates(const Columns& x, const Strided<T>& residual, const T& weight,
                                 const Shrinkage& shrinkage, const T& scale,
                                 const Coefficients<T>& beta, LaneRandom<T>& random) {
  for (int j = 0; j < beta.count; ++j) {
    const T before = beta.value[j];
    const T curvature = weight * x.squared_norms[j];
    const T pull = weight * x.dot(j, residual) + curvature * before;
    if (j >= beta.unshrunk) {
      beta.local[j] = shrinkage.next_local(before, beta.local[j], scale, random);
      if (shrinkage.is_horseshoe)
        beta.local[j] = shrinkage.jump_local(beta.local[j], scale, pull, curvature, random);
    }
    const T precision = shrinkage.precision(beta, j);
    const T sd = 1.0 / sqrt(curvature + precision);
    beta.value[j] = sd * (sd * (pull + precision * beta.mean(j)) + random.normal());
    x.add(j, before - beta.value[j], residual);
  }
}

}  // namespace tercet::linear
