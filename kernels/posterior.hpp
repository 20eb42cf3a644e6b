// Joins a model to its priors: the one place where coordinates turn into parameters.
//
// A model is plain data with these members, for any number type T:
//   static constexpr int max_size, max_linear;
//   const double* table;                       its hoisted constants, in the backend's memory
//   int size() const;                          parameters, fixed ones included
//   T log_like(const T* parameters) const;
//   T log_like(const T* parameters, T* gradient) const;
// and, if max_linear > 0:
//   int linear_count() const;  int linear_index(int k) const;
//   void linear_system(const T* parameters, LinearSystem<T, max_linear>&) const;
#pragma once

#include "kernels/job.hpp"
#include "kernels/linear.hpp"
#include "kernels/portable.hpp"
#include "kernels/prior.hpp"

namespace tercet {

template <class T>
struct Density {
  T log_like;
  T log_prior;
};

template <class T>
struct Placed {
  T value;  // Of the parameter.
  T log_prior;
  // In the unconstrained space, the slopes of those two by the coordinate.
  T value_slope = T(0.0);
  T log_prior_slope = T(0.0);
};

// A coordinate outside its prior is replaced by one inside, so that the model sees only valid
// points.
template <Space space, class T>
TERCET_HD Placed<T> place_coordinate(const Prior& prior, const T& x) {
  if constexpr (space == Space::unconstrained) {
    // Not const, since GCC would then keep lanes in memory.
    Unconstrained<T> at = prior.from_unconstrained(x);
    T value = prior.value(at.natural);
    return {value, at.log_density, prior.logarithmic ? value * at.natural_slope : at.natural_slope,
            at.log_density_slope};
  } else if constexpr (space == Space::unit) {
    const auto inside = (x > T(0.0)) && (x < T(1.0));
    return {prior.value(prior.from_unit(select(inside, x, T(0.5)))),
            select(inside, T(0.0), T(-infinity()))};
  } else {
    const auto inside = (x >= T(prior.low)) && (x <= T(prior.high));
    const double valid = smaller(larger(prior.center, prior.low), prior.high);
    return {prior.value(select(inside, x, T(valid))),
            select(inside, prior.log_density(x), T(-infinity()))};
  }
}

// Whether the model's value is used; if not, the likelihood is zero. `remoteness` is the largest
// size of one coordinate's log prior. Far out, a NaN is only overflow along a trajectory, which
// then diverges.
template <Space space, class T>
TERCET_HD auto counts(const Density<T>& density, [[maybe_unused]] const T& remoteness) {
  if constexpr (space == Space::unconstrained) {
    return (density.log_like < T(infinity())) ||
           ((remoteness < T(300.0)) && (density.log_prior < T(infinity())));
  } else {
    return density.log_prior > T(-infinity());
  }
}

template <class Model>
struct Posterior {
  static constexpr int max_extras = Model::max_size + conditional_size(Model::max_linear);

  Model model;
  const Prior* priors;  // One for each parameter of the model. Points hold only the free ones.

  TERCET_HD int linear_count() const {
    if constexpr (Model::max_linear > 0) {
      return model.linear_count();
    } else {
      return 0;
    }
  }

  TERCET_HD int extra_count(Space space, int dim) const {
    if (space == Space::collapsed) return conditional_size(linear_count());
    return space == Space::unconstrained ? dim : 0;
  }

  template <Space space, class T>
  TERCET_HD Density<T> evaluate(const T* point, T* extras) const {
    if constexpr (space == Space::unconstrained) {
      return with_gradient(point, extras);
    } else {
      T parameters[Model::max_size];
      const T log_prior = place<space>(point, parameters);
      T log_like;
      if constexpr (space == Space::collapsed && Model::max_linear > 0) {
        log_like = collapse(parameters, extras);
      } else {
        log_like = model.log_like(parameters);
      }
      const auto counted = counts<space>(Density<T>{log_like, log_prior}, T(0.0));
      return {select(counted, log_like, T(-infinity())), log_prior};
    }
  }

  // The log likelihood with the linear parameters integrated out.
  template <class T>
  TERCET_HD T collapse(const T* parameters, T* conditional) const {
    LinearSystem<T, Model::max_linear> system;
    model.linear_system(parameters, system);
    const Prior* linear_priors[Model::max_linear];
    for (int k = 0; k < model.linear_count(); ++k)
      linear_priors[k] = priors + model.linear_index(k);
    return integrate_linear(system, model.linear_count(), linear_priors, conditional);
  }

 private:
  TERCET_HD bool is_linear([[maybe_unused]] int index) const {
    if constexpr (Model::max_linear > 0) {
      for (int k = 0; k < model.linear_count(); ++k) {
        if (model.linear_index(k) == index) return true;
      }
    }
    return false;
  }

  // Fills the parameters and returns the log prior.
  template <Space space, class T>
  TERCET_HD T place(const T* point, T* parameters) const {
    T log_prior(0.0);
    for (int i = 0; i < model.size(); ++i) {
      const Prior& prior = priors[i];
      if (!prior.is_free() || (space == Space::collapsed && is_linear(i))) {
        parameters[i] = T(prior.center);
        continue;
      }
      const Placed<T> at = place_coordinate<space>(prior, *point++);
      parameters[i] = at.value;
      log_prior += at.log_prior;
    }
    return log_prior;
  }

  template <class T>
  TERCET_HD Density<T> with_gradient(const T* point, T* gradient) const {
    const int size = model.size();
    T parameters[Model::max_size];
    T slopes[Model::max_size];
    T remoteness(0.0);
    T log_prior(0.0);
    TERCET_UNROLL_SIZED
    for (int i = 0, free = 0; i < size; ++i) {
      const Prior& prior = priors[i];
      parameters[i] = T(prior.center);
      slopes[i] = T(0.0);
      if (!prior.is_free()) continue;
      // Not const, as in place_coordinate().
      Placed<T> at = place_coordinate<Space::unconstrained>(prior, point[free]);
      parameters[i] = at.value;
      slopes[i] = at.value_slope;
      log_prior += at.log_prior;
      remoteness = larger(remoteness, fabs(at.log_prior));
      gradient[free++] = at.log_prior_slope;
    }
    T like_gradient[Model::max_size];
    const T log_like = model.log_like(parameters, like_gradient);
    TERCET_UNROLL_SIZED
    for (int i = 0, free = 0; i < size; ++i) {
      if (priors[i].is_free()) gradient[free++] += slopes[i] * like_gradient[i];
    }
    const auto counted = counts<Space::unconstrained>(Density<T>{log_like, log_prior}, remoteness);
    return {select(counted, log_like, T(-infinity())), log_prior};
  }
};

}  // namespace tercet
