// The lasso and the regularised horseshoe as scale mixtures of normals, and their Gibbs steps.
//
// A shrunk coefficient is normal, with the precision `local` + slab_precision. Under the lasso its
// variance is exponential with the mean 2 scale^2, and lambda2 = 1 / scale^2. Under the horseshoe
// local = 1 / (scale lambda)^2, with a half-Cauchy lambda, and tau = scale.
#pragma once

#include "kernels/gibbs/columns.hpp"
#include "kernels/gibbs/scale.hpp"

namespace tercet::linear {

// The first `unshrunk` have normal priors of their own, whose precisions are their `local`.
template <class T>
struct Coefficients {
  T* value;
  T* local;
  int count;
  int unshrunk = 0;
  const double* means = nullptr;  // Of the unshrunk.

  TERCET_HD double mean(int j) const { return j < unshrunk ? means[j] : 0; }
  TERCET_HD Coefficients first(int kept) const { return {value, local, kept, unshrunk, means}; }
  TERCET_HD Coefficients after(int skipped) const {
    return {value + skipped, local + skipped, count - skipped};
  }
};

struct Shrinkage {
  bool is_horseshoe = false;
  double slab_precision = 0;
  ScalePrior global = {};  // The prior of lambda2 or tau.

  // The global parameter is the scale to this power.
  TERCET_HD double power() const { return is_horseshoe ? 1 : -2; }

  TERCET_HD double nearest_log_scale(double x) const {
    return global.nearest(power() * x) / power();
  }

  template <class T>
  TERCET_HD T precision(const T& local, bool is_shrunk) const {
    return is_shrunk ? local + slab_precision : local;
  }

  // The local precision after the variance is divided by `factor`.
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
template <class T, class Team = SoloTeam>
class ScaleMove {
 public:
  TERCET_HD ScaleMove(const Shrinkage& shrinkage, const T& log_scale, const Coefficients<T>& held,
                      const Coefficients<T>& scaled, const Team& team = {})
      : shrinkage_(shrinkage),
        log_scale_(log_scale),
        held_(held.after(held.unshrunk)),
        scaled_(scaled),
        team_(team) {
    for (int j = team.rank(); j < held_.count; j += team.size()) held_size_ += fabs(held_.value[j]);
    held_size_ = team.sum(held_size_);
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
    return prior + static_cast<double>(held_.count) * step -
           team_.sum(T(of_held + 0.5 * of_scaled));
  }

 private:
  // This thread's part of it.
  template <class Factor>
  TERCET_HD T log_product(int count, const Factor& factor) const {
    constexpr int factors_per_log = 4;
    const int span = factors_per_log * team_.size();
    T sum(0.0);
    for (int first = team_.rank(); first < count; first += span) {
      T product(1.0);
      for (int j = first; j < first + span && j < count; j += team_.size()) product *= factor(j);
      sum += log(product);
    }
    return sum;
  }

  const Shrinkage& shrinkage_;
  T log_scale_;
  Coefficients<T> held_;
  Coefficients<T> scaled_;
  Team team_;
  T held_size_ = T(0.0);
};

// The next log scale, with every coefficient held.
template <class T, class Team = SoloTeam>
TERCET_HD T next_log_scale(const Shrinkage& shrinkage, const T& log_scale,
                           const Coefficients<T>& all, LaneRandom<T>& random,
                           const Team& team = {}) {
  if (!shrinkage.global.is_free()) return log_scale;
  const ScaleMove<T, Team> move(shrinkage, log_scale, all, all.after(all.count), team);
  return log_scale + slice(T(0.0), move, random);
}

// Draws each local precision and then its coefficient. `weight` is 1 / sigma^2. The threads of a
// team share the products, and all draw the same numbers.
template <class T, class Team = SoloTeam>
TERCET_HD void sweep_coordinates(const Columns& x, T* residual, const T& weight,
                                 const Shrinkage& shrinkage, const T& scale,
                                 const Coefficients<T>& beta, LaneRandom<T>& random,
                                 const Team& team = {}) {
  for (int j = 0; j < beta.count; ++j) {
    // The product is a barrier, so all read these before one writes them.
    const T before = beta.value[j];
    T local = beta.local[j];
    const T curvature = weight * x.squared_norms[j];
    const T pull = weight * x.dot(j, residual, team) + curvature * before;
    if (j >= beta.unshrunk) {
      local = shrinkage.next_local(before, local, scale, random);
      if (shrinkage.is_horseshoe)
        local = shrinkage.jump_local(local, scale, pull, curvature, random);
    }
    const T precision = shrinkage.precision(local, j >= beta.unshrunk);
    const T sd = 1.0 / sqrt(curvature + precision);
    const T value = sd * (sd * (pull + precision * beta.mean(j)) + random.normal());
    if (team.rank() == 0) {
      beta.local[j] = local;
      beta.value[j] = value;
    }
    x.add(j, T(before - value), residual, team);
  }
  team.barrier();
}

}  // namespace tercet::linear
