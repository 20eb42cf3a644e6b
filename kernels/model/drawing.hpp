// How a parameter with a prior of its own is made from a latent one.
//
// Samplers see only latent parameters, whose priors are constant and independent. A parameter
// whose prior depends on others is a function of a standard latent one, so it is non-centred,
// unless the table marks it as centred.
#pragma once

#include "kernels/model/distributions.hpp"
#include "kernels/model/names.hpp"

namespace tercet::model::drawing {

template <class Of>
inline constexpr bool is_own_latent = false;
template <class Of, Constant... Arguments>
inline constexpr bool is_own_latent<Distribution<Of, Arguments...>> =
    !Distribution<Of, Arguments...>::is_whole;

template <class Of, class Family>
inline constexpr bool is_of = false;
template <class Family, class... Arguments>
inline constexpr bool is_of<Distribution<Family, Arguments...>, Family> = true;

template <class Of>
inline constexpr bool is_centered = false;
template <class Inner>
inline constexpr bool is_centered<Centered<Inner>> = true;

using Flat = family::Uniform<family::Span::flat>;

// The largest double below 1. A quantile that rounds to 1 would be infinite.
TERCET_HD double nearly_one() { return 1 - 0x1p-53; }

template <class Of>
TERCET_HD auto uncentered(const Of& of) {
  if constexpr (is_centered<Of>) {
    return of.inner;
  } else {
    return of;
  }
}

template <class Of>
TERCET_HD Prior prior_of(const Of& of) {
  return Of::Family::prior(of.a, of.b, of.c, of.d);
}

template <class Pass, class Real = typename Pass::Real>
TERCET_HD Real output(Pass& pass, Name name, const typename Pass::Real& value) {
  pass.output(name, OutputKind::parameter, value);
  return value;
}

template <class Pass>
TERCET_HD auto unit_latent(Pass& pass, Name name) {
  return pass.latent(name, true, [] { return uniform(0, 1); });
}

// A term of a prior that its latents' own do not hold.
template <class Pass, class Term>
TERCET_HD void add_to_prior(Pass& pass, const Term& term) {
  pass.once(false, [&](auto& out) { out.add(term); });
}

template <class Real>
TERCET_HD Real quantile(const Prior& prior, const Real& unit) {
  const auto natural = prior.from_unit(smaller(unit.value, decltype(unit.value)(nearly_one())));
  const auto value = prior.value(natural);
  const auto slope = exp(-prior.log_density(natural));
  return chain(value, prior.logarithmic ? slope * value : slope, unit);
}

template <Scalar X>
TERCET_HD auto cdf(const Prior& prior, const X& x) {
  using V = decltype(raw(x));
  const V natural = prior.logarithmic ? V(log(larger(raw(x), V(0.0)))) : raw(x);
  const V density = exp(prior.log_density(natural));
  const V slope = prior.logarithmic ? V(density / raw(x)) : density;
  return chain(each_lane(natural, [&](double at) { return prior.share_below(at); }),
               select(natural > V(prior.low) && natural < V(prior.high), slope, V(0.0)), x);
}

template <class Bound>
TERCET_HD bool is_finite([[maybe_unused]] const Bound& bound) {
  if constexpr (is_number<Bound>) {
    return true;
  } else {
    return fabs(bound) < inf;
  }
}

// A parameter of density 1 between two bounds, either of which may be an infinite constant.
template <class Pass, class Low, class High, class Real = typename Pass::Real>
TERCET_HD Real within(Pass& pass, Name name, const Low& low, const High& high) {
  const bool has_low = is_finite(low);
  const bool has_high = is_finite(high);
  if (has_low && has_high) {
    pass.prior_is_in_likelihood(name);
    pass.once(false, [&](auto& out) { out.add(log(high - low)); });
    return low + (high - low) * unit_latent(pass, name);
  }
  const Real z =
      pass.latent(name, true, [&] { return flat(0, 1, has_low || has_high ? 0 : -inf); });
  return has_low ? Real(low + z) : has_high ? Real(high - z) : z;
}

// Flat over the support, with the density as a term. Samplers cannot draw from it.
template <class Pass, class Of, class Real = typename Pass::Real>
TERCET_HD Real flat_with_density(Pass& pass, Name name, const Of& of) {
  static_assert(!Of::is_whole, "a whole-number parameter cannot be centred");
  const Real x = output(pass, name, within(pass, name, of.low(), of.high()));
  pass.prior_is_in_likelihood(name);
  pass.declare(Annotation::centered, 0);
  pass.once(false, [&](auto& out) { family::score(out, x, of, 0); });
  return x;
}

// The latent is then the parameter itself, or the logarithm of a log-normal one.
template <class Pass, class Real, class Of>
TERCET_HD Real as_centered(Pass& pass, const Real& latent, const Of& of) {
  if constexpr (is_of<Of, family::LogNormal>) {
    pass.once(false, [&](auto& out) { family::score(out, latent, Normal(of.a, of.b), 0); });
    return exp(latent);
  } else {
    pass.once(false, [&](auto& out) { family::score(out, latent, of, 0); });
    return latent;
  }
}

// The least whole number whose cdf reaches `unit`: by steps that double, and then by bisection.
template <class Of, class Plain>
TERCET_HD Plain whole_quantile(const Of& of, const Plain& unit) {
  using V = typename Plain::Value;
  const V wanted = log(larger(smaller(unit.value, V(nearly_one())), V(1e-300)));
  V short_of = V(raw(of.low())) - 1.0;
  V enough = V(raw(of.high()));
  V step(1.0);
  // Past 2^53 whole numbers are no longer apart, and halving makes no progress.
  for (int round = 0; round < 110 && !all_lanes(!(enough - short_of > V(1.0))); ++round) {
    const V trial = smaller(V(short_of + step), V(floor(0.5 * (short_of + enough))));
    const V found = family::log_tail<false>(of, Plain(trial, {})).value;
    const auto reaches = found >= wanted;
    enough = select(reaches, trial, select(found < wanted, enough, found));
    short_of = select(reaches, short_of, trial);
    step *= 2.0;
  }
  return {enough, {}};
}

// The same in one sweep, which takes the same tape at every point.
template <bool of_logs, class Weights, class Plain>
TERCET_HD Plain whole_quantile(const family::Categorical<of_logs, Weights>& of, const Plain& unit) {
  const auto normalizer = of.normalizer(0, 0);
  Plain outcome = select(normalizer < infinity(), 0.0, normalizer);
  Plain below = 0.0;
  for (int k = 0; k < of.high(); ++k) {
    below += of_logs ? exp(element(of.weights, k) + normalizer)
                     : element(of.weights, k) * exp(normalizer);
    outcome += select(below < unit, 1.0, 0.0);
  }
  return outcome;
}

template <class Pass, class Of, class Real = typename Pass::Real>
TERCET_HD Real draw_whole(Pass& pass, Name name, const Of& of) {
  const auto unit = plain(unit_latent(pass, name));
  pass.declare(Annotation::whole, 0);
  return output(pass, name, whole_quantile(of.without_slopes(), unit));
}

template <class Pass, class Of, class Real = typename Pass::Real>
TERCET_HD Real draw_truncated(Pass& pass, Name name, const Of& of) {
  using Inner = decltype(of.inner);
  if constexpr (Of::is_dependent || !is_own_latent<Inner>) {
    return flat_with_density(pass, name, of);
  } else if constexpr (is_of<Inner, family::Normal<false>>) {
    return pass.latent(name, false,
                       [&] { return normal(of.inner.a, of.inner.b, of.lower, of.upper); });
  } else {
    static_assert(!is_of<Inner, Flat>, "Flat() has no cdf. Write Flat(low, high)");
    const Prior prior = prior_of(of.inner);
    pass.require_valid(name, prior);
    const double start = cdf(prior, of.lower);
    const double end = cdf(prior, of.upper);
    require(end - start > 1e-8 * end,
            "truncated() leaves almost nothing of a prior. Check its bounds, or write "
            "centered(truncated(...))",
            0);
    const Real x = quantile(prior, start + (end - start) * unit_latent(pass, name));
    return output(pass, name, minimum(maximum(x, of.lower), of.upper));
  }
}

template <class Pass, class Of, class Real = typename Pass::Real>
TERCET_HD Real draw(Pass& pass, Name name, const Of& of) {
  static_assert(
      !requires { Of::is_censored; },
      "censoring is for data. For a prior between bounds, write truncated()");
  if constexpr (is_centered<Of>) {
    return flat_with_density(pass, name, of.inner);
  } else if constexpr (Of::is_whole) {
    return draw_whole(pass, name, of);
  } else if constexpr (is_own_latent<Of>) {
    return pass.latent(name, false, [&] { return prior_of(of); });
  } else if constexpr (requires { of.inner; }) {
    return draw_truncated(pass, name, of);
  } else if constexpr (is_of<Of, Flat>) {
    return output(pass, name, within(pass, name, of.b, of.c));
  } else if constexpr (requires { Of::Family::standard(of.c); }) {
    const Real latent = pass.latent(name, true, [&] { return Of::Family::standard(of.c); });
    if constexpr (family::can_be_centered<typename Of::Family>) {
      pass.declare(Annotation::centerable, 0);
      if (pass.is_centered(name)) return output(pass, name, as_centered(pass, latent, of));
    }
    return output(pass, name, Of::Family::place(latent, of.a, of.b, of.c));
  } else {
    return flat_with_density(pass, name, of);
  }
}

template <class Of>
TERCET_HD void require_size(const Of& prior, int size) {
  require(!Of::is_vector || prior.size(0) == size,
          "a vector of parameters and its prior's arguments differ in size", 0);
}

template <class Pass, class Of>
TERCET_HD auto each(Pass& pass, Name name, int size, const Of& prior) {
  require_size(prior, size);
  const auto one = [&](int i) { return draw(pass, {name.key, i, name.labels}, prior.at(i)); };
  if constexpr (is_own_latent<decltype(prior.at(0))>) {
    return pass.latents(name, size, one);
  } else {
    return pass.store(size, one);
  }
}

}  // namespace tercet::model::drawing
