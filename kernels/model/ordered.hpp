// Parameters in rising order: independent draws from their priors, given that they fall in order.
#pragma once

#include "kernels/model/drawing.hpp"

namespace tercet::model::drawing {

template <class Of>
TERCET_HD Prior prior_in_order(const Of& of) {
  static_assert(is_own_latent<Of>,
                "unequal priors of ordered() must be constant, continuous and not truncated(). One "
                "prior for all may also be shifted and scaled by parameters");
  const Prior prior = prior_of(of);
  require(prior.is_free(), "the prior of ordered() cannot be fixed", 0);
  return prior;
}

// The order statistics of `size` draws, each passed through the rising function place().
template <class Pass, class Place, class Real = typename Pass::Real>
TERCET_HD Stored<Real> ordered_equal(Pass& pass, Key name, int size, const Prior& prior,
                                     const Place& place) {
  pass.require_valid({name}, prior);
  Real value = 0.0;
  Real log_beyond = 0.0;  // Of the prior's mass above the last value.
  return pass.store(size, [&](int i) {
    const Name own = {name, i};
    if (prior.kind == PriorKind::flat) {
      require(!prior.has_high(), "a flat prior of ordered() cannot have only an upper bound", 0);
      value += pass.latent(own, true, [&] { return i == 0 ? prior : flat(0, 1, 0); });
    } else {
      // The least of the n draws that are left has the cdf 1 - (1 - p)^n.
      log_beyond += log1p(-unit_latent(pass, own)) / (size - i);
      value = quantile(prior, -expm1(log_beyond));
    }
    return output(pass, own, place(value));
  });
}

// Each value comes from the part of its prior that the order leaves. The masses of those parts,
// over the chance of the order, are the weight that makes this the right prior.
template <class Pass, class PriorAt, class Real = typename Pass::Real>
TERCET_HD Stored<Real> ordered_unequal(Pass& pass, Key name, int size, const PriorAt& prior_at) {
  for (int i = 0; i < size; ++i) pass.require_valid({name, i}, prior_at(i));
  Real log_weight = -pass.log_chance_of_order(size, prior_at);
  Real value = -inf;
  const Stored<Real> values = pass.store(size, [&](int i) {
    const Prior prior = prior_at(i);
    double ceiling = inf;
    for (int later = i + 1; later < size; ++later) {
      const Prior other = prior_at(later);
      ceiling = smaller(ceiling, other.value(other.high));
    }
    const Real start = cdf(prior, value);
    const Real mass = cdf(prior, ceiling) - start;
    log_weight += log(maximum(mass, 0.0));
    value = maximum(value, quantile(prior, start + mass * unit_latent(pass, {name, i})));
    return output(pass, {name, i}, value);
  });
  add_to_prior(pass, log_weight);
  return values;
}

template <class Pass, class Of>
TERCET_HD auto ordered(Pass& pass, Key name, int size, const Of& of) {
  require_size(of, size);
  const auto one = of.at(0);
  using One = decltype(of.at(0));
  if constexpr (Of::is_vector) {
    return ordered_unequal(pass, name, size, [&](int i) { return prior_in_order(of.at(i)); });
  } else if constexpr (!is_own_latent<One> && !is_of<One, Flat> &&
                       requires { One::Family::standard(one.c); }) {
    return ordered_equal(pass, name, size, One::Family::standard(one.c),
                         [&](const auto& z) { return One::Family::place(z, one.a, one.b, one.c); });
  } else {
    return ordered_equal(pass, name, size, prior_in_order(one), [](const auto& x) { return x; });
  }
}

}  // namespace tercet::model::drawing
