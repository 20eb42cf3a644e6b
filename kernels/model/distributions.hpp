// The distributions by the names that models use. An argument is a constant, a number or a vector.
#pragma once

#include "kernels/model/families.hpp"

namespace tercet::model {

template <class Of, Operand A, Operand B, Operand C, Operand D>
struct Distribution {
  using Family = Of;
  A a;
  B b;
  C c;
  D d;

  static constexpr bool has_vector_normalizer = Vector<B> || Vector<C> || Vector<D>;
  static constexpr bool is_vector = Vector<A> || has_vector_normalizer;
  // For a distribution of one element: whether it depends on parameters.
  static constexpr bool is_dependent = is_number<A> || is_number<B> || is_number<C> || is_number<D>;

  TERCET_HD int size(int line) const { return common_size(line, a, b, c, d); }

  TERCET_HD auto at(int i) const {
    return Distribution<Of, decltype(element(a, i)), decltype(element(b, i)),
                        decltype(element(c, i)), decltype(element(d, i))>{
        element(a, i), element(b, i), element(c, i), element(d, i)};
  }

  TERCET_HD auto normalizer(int i) const {
    return Of::normalizer(element(b, i), element(c, i), element(d, i));
  }

  template <class Out, class X>
  TERCET_HD void kernel(Out& out, const X& x, int i) const {
    Of::kernel(out, element(x, i), element(a, i), element(b, i), element(c, i), element(d, i));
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
  Inner inner;

  static constexpr bool is_vector = Inner::is_vector;
  TERCET_HD int size(int line) const { return inner.size(line); }

  TERCET_HD auto at(int i) const { return Centered<decltype(inner.at(i))>{inner.at(i)}; }
};

template <class Inner>
TERCET_HD Centered<Inner> centered(const Inner& inner) {
  return {inner};
}

// Collects a family's terms as one number.
template <class Real>
struct Summand {
  Real total = 0.0;

  template <class... Parts>
  TERCET_HD void term(const Parts&... parts) {
    total += Real(chain(parts...));
  }
  template <class A>
  TERCET_HD void add(const A& a) {
    total += a;
  }
  template <class V>
  TERCET_HD void less_log1p(const V& small) {
    term(-log1p(small), 0.0, total);
  }
};

// For mixtures and the like. Of a vector, it is a vector.
template <class Of, class A, class B, class C, class D, Operand X>
TERCET_HD auto log_density(const Distribution<Of, A, B, C, D>& of, const X& x) {
  const auto at = [of, x = hold(x)](int i) {
    using Real = decltype(wider(
        wider(wider(element(x, i), element(of.a, i)), wider(element(of.b, i), element(of.c, i))),
        element(of.d, i)));
    Summand<Real> out;
    of.kernel(out, x, i);
    return out.total + of.normalizer(i);
  };
  if constexpr (Vector<X> || Distribution<Of, A, B, C, D>::is_vector) {
    return lazy(common_size(0, x, of.a, of.b, of.c, of.d), at);
  } else {
    return at(0);
  }
}

}  // namespace tercet::model
