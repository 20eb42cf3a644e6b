// The distributions by the names that models use. An argument is a constant, a number or a vector.
#pragma once

#include "kernels/model/categorical.hpp"
#include "kernels/model/limited.hpp"

namespace tercet::model {

template <class Of, Operand A, Operand B, Operand C, Operand D>
struct Distribution {
  using IsUnivariate = void;
  using Family = Of;
  A a;
  B b;
  C c;
  D d;

  static constexpr bool is_whole = requires { Of::is_whole; };
  static constexpr bool counts_ways = requires { Of::log_ways(0.0, 0.0); };
  static constexpr bool divides_by_scale = requires { Of::divides_by_scale; };
  static constexpr bool is_vector = Vector<A> || Vector<B> || Vector<C> || Vector<D>;
  static constexpr bool has_vector_normalizer = Vector<B> || Vector<C> || Vector<D> || counts_ways;
  static constexpr bool is_dependent = is_number<A> || is_number<B> || is_number<C> || is_number<D>;

  TERCET_HD int size(int line) const { return common_size(line, a, b, c, d); }

  TERCET_HD auto at(int i) const {
    return Distribution<Of, decltype(element(a, i)), decltype(element(b, i)),
                        decltype(element(c, i)), decltype(element(d, i))>{
        element(a, i), element(b, i), element(c, i), element(d, i)};
  }

  template <class X>
  TERCET_HD auto normalizer([[maybe_unused]] const X& x, int i) const {
    if constexpr (counts_ways) {
      return Of::log_ways(element(x, i), element(b, i));
    } else {
      return Of::normalizer(element(b, i), element(c, i), element(d, i));
    }
  }

  // The same, for a sum that can share one logarithm among many scales.
  template <class Out, class X>
  TERCET_HD void add_normalizer(Out& out, const X& x, int i) const {
    if constexpr (divides_by_scale && is_number<decltype(element(b, i))>) {
      const auto scale = element(b, i);
      spend<decltype(scale)>(cost::division);
      out.term(raw(Of::normalizer(1.0, 0.0, 0.0)), -1.0 / raw(scale), scale);
      out.less_log(raw(scale));
    } else {
      out.add(normalizer(x, i));
    }
  }

  template <class Out, class X>
  TERCET_HD void kernel(Out& out, const X& x, int i) const {
    Of::kernel(out, element(x, i), element(a, i), element(b, i), element(c, i), element(d, i));
  }

  TERCET_HD auto number() const { return wider(wider(a, b), wider(c, d)); }
  TERCET_HD auto low() const { return Of::low(b, c, d); }
  TERCET_HD auto high() const { return Of::high(b, c, d); }

  template <bool above, class X>
  TERCET_HD auto inner_log_tail(const X& x) const {
    return Of::template log_tail<above>(x, a, b, c, d);
  }

  TERCET_HD auto without_slopes() const {
    return Distribution<Of, decltype(plain(a)), decltype(plain(b)), decltype(plain(c)),
                        decltype(plain(d))>{plain(a), plain(b), plain(c), plain(d)};
  }
};

template <class Of, class A, class B = double, class C = double, class D = double>
TERCET_HD auto distribution(const A& a, const B& b = 0, const C& c = 0, const D& d = 0) {
  return Distribution<Of, decltype(hold(a)), decltype(hold(b)), decltype(hold(c)),
                      decltype(hold(d))>{hold(a), hold(b), hold(c), hold(d)};
}

TERCET_HD auto Normal(const auto& mean, const auto& sd) {
  return distribution<family::Normal<false>>(mean, sd);
}
TERCET_HD auto HalfNormal(const auto& sd) { return distribution<family::Normal<true>>(0, sd); }
TERCET_HD auto LogNormal(const auto& mean, const auto& sd) {
  return distribution<family::LogNormal>(mean, sd);
}
TERCET_HD auto TruncatedNormal(const auto& mean, const auto& sd, const auto& low,
                               const auto& high) {
  return distribution<family::TruncatedNormal>(mean, sd, low, high);
}
TERCET_HD auto StudentT(const auto& freedom, const auto& center, const auto& scale) {
  return distribution<family::Student<false>>(center, scale, freedom);
}
TERCET_HD auto HalfStudentT(const auto& freedom, const auto& scale) {
  return distribution<family::Student<true>>(0, scale, freedom);
}
TERCET_HD auto Cauchy(const auto& center, const auto& scale) { return StudentT(1, center, scale); }
TERCET_HD auto HalfCauchy(const auto& scale) { return HalfStudentT(1, scale); }
TERCET_HD auto Uniform(const auto& low, const auto& high) {
  return distribution<family::Uniform<family::Span::uniform>>(0, low, high);
}
TERCET_HD auto Periodic(const auto& low, const auto& high) {
  return distribution<family::Uniform<family::Span::periodic>>(0, low, high);
}
TERCET_HD auto LogUniform(const auto& low, const auto& high) {
  return distribution<family::LogUniform>(0, low, high);
}
TERCET_HD auto Gamma(const auto& shape, const auto& rate) {
  return distribution<family::Gamma>(0, rate, shape);
}
TERCET_HD auto Exponential(const auto& rate) { return Gamma(1, rate); }
TERCET_HD auto Beta(const auto& a, const auto& b) { return distribution<family::Beta>(0, a, b); }
TERCET_HD auto InverseGamma(const auto& shape, const auto& scale) {
  return distribution<family::InverseGamma>(0, scale, shape);
}
TERCET_HD auto Laplace(const auto& center, const auto& scale) {
  return distribution<family::Laplace>(center, scale);
}
TERCET_HD auto Weibull(const auto& shape, const auto& scale) {
  return distribution<family::Weibull>(0, scale, shape);
}
TERCET_HD auto Poisson(const auto& rate) { return distribution<family::Poisson<false>>(rate); }
TERCET_HD auto PoissonLog(const auto& log_rate) {
  return distribution<family::Poisson<true>>(log_rate);
}
TERCET_HD auto Bernoulli(const auto& chance) {
  return distribution<family::Bernoulli<false>>(chance);
}
TERCET_HD auto BernoulliLogit(const auto& log_odds) {
  return distribution<family::Bernoulli<true>>(log_odds);
}
TERCET_HD auto Binomial(const auto& trials, const auto& chance) {
  return distribution<family::Binomial<false>>(chance, trials);
}
TERCET_HD auto BinomialLogit(const auto& trials, const auto& log_odds) {
  return distribution<family::Binomial<true>>(log_odds, trials);
}
TERCET_HD auto NegativeBinomial(const auto& mean, const auto& shape) {
  return distribution<family::NegativeBinomial<false>>(mean, shape);
}
TERCET_HD auto NegativeBinomialLog(const auto& log_mean, const auto& shape) {
  return distribution<family::NegativeBinomial<true>>(log_mean, shape);
}
TERCET_HD auto DiscreteUniform(const auto& low, const auto& high) {
  return distribution<family::DiscreteUniform>(0, low, high);
}

// A value that --prior can change or set free.
TERCET_HD auto Fixed(double value) { return distribution<family::Fixed>(value); }

// Of density 1 between the bounds, so improper unless both are constant and finite.
template <class Low = double, class High = double>
TERCET_HD auto Flat(const Low& low = -TERCET_INFINITY, const High& high = TERCET_INFINITY) {
  return distribution<family::Uniform<family::Span::flat>>(0, low, high);
}

// Asks that a parameter with this prior be sampled as it is, not through a standard one.
template <class Inner>
struct Centered {
  using IsUnivariate = void;
  Inner inner;

  static constexpr bool is_vector = Inner::is_vector;
  TERCET_HD int size(int line) const { return inner.size(line); }

  TERCET_HD auto at(int i) const { return Centered<decltype(inner.at(i))>{inner.at(i)}; }
};

template <class Inner>
TERCET_HD Centered<Inner> centered(const Inner& inner) {
  return {inner};
}

}  // namespace tercet::model
