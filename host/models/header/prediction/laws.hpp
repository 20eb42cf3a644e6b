// Turns one element of a distribution of the model language into a Law.
#pragma once

#include "host/models/header/prediction/simulation.hpp"
#include "kernels/model/distributions.hpp"

namespace tercet::model::family {

template <bool half>
Law family_law(Normal<half> /*family*/, double a, double b, double /*c*/, double /*d*/) {
  return {LawKind::normal, a, b, 0, half ? 0 : -inf};
}

template <bool half>
Law family_law(Student<half> /*family*/, double a, double b, double c, double /*d*/) {
  return {LawKind::student, a, b, c, half ? 0 : -inf};
}

inline Law family_law(TruncatedNormal /*family*/, double a, double b, double c, double d) {
  return {LawKind::normal, a, b, 0, c, d};
}

template <Span span>
Law family_law(Uniform<span> /*family*/, double a, double b, double c, double /*d*/) {
  return {c - b < inf ? LawKind::uniform : LawKind::flat, a, b, c};
}

template <bool of_log>
Law family_law(Poisson<of_log> /*family*/, double a, double /*b*/, double /*c*/, double /*d*/) {
  return {LawKind::poisson, of_log ? exp(a) : a};
}

template <bool of_logit>
Law family_law(Binomial<of_logit> /*family*/, double a, double b, double /*c*/, double /*d*/) {
  return {LawKind::binomial, of_logit ? 1 / (1 + exp(-a)) : a, b};
}

template <bool of_logit>
Law family_law(Bernoulli<of_logit> /*family*/, double a, double /*b*/, double c, double d) {
  return family_law(Binomial<of_logit>(), a, 1, c, d);
}

template <bool of_log>
Law family_law(NegativeBinomial<of_log> /*family*/, double a, double b, double /*c*/,
               double /*d*/) {
  return {LawKind::negative_binomial, of_log ? exp(a) : a, b};
}

constexpr LawKind kind_of(LogNormal /*family*/) { return LawKind::log_normal; }
constexpr LawKind kind_of(LogUniform /*family*/) { return LawKind::log_uniform; }
constexpr LawKind kind_of(Gamma /*family*/) { return LawKind::gamma; }
constexpr LawKind kind_of(Beta /*family*/) { return LawKind::beta; }
constexpr LawKind kind_of(InverseGamma /*family*/) { return LawKind::inverse_gamma; }
constexpr LawKind kind_of(Laplace /*family*/) { return LawKind::laplace; }
constexpr LawKind kind_of(Weibull /*family*/) { return LawKind::weibull; }
constexpr LawKind kind_of(DiscreteUniform /*family*/) { return LawKind::discrete_uniform; }

template <class Of>
Law family_law(Of family, double a, double b, double c, double /*d*/) {
  return {kind_of(family), a, b, c};
}

template <class Of, class... Arguments>
Law law_of(const Distribution<Of, Arguments...>& of, Simulation& /*host*/) {
  return family_law(Of(), raw(of.a), raw(of.b), raw(of.c), raw(of.d));
}

template <bool of_logs, class Weights>
Law law_of(const Categorical<of_logs, Weights>& of, Simulation& host) {
  const int count = of.weights.size();
  const double normalizer = raw(of.normalizer(0, 0));
  double* chances = host.scratch(count);
  double mean = 0;
  for (int k = 0; k < count; ++k) {
    const double weight = raw(element(of.weights, k));
    chances[k] = of_logs ? exp(weight + normalizer) : weight * exp(normalizer);
    mean += k * chances[k];
  }
  return {.kind = LawKind::categorical, .a = mean, .b = 1.0 * count, .chances = chances};
}

template <class... Parts>
Law law_of(const Truncated<Parts...>& of, Simulation& host) {
  Law law = law_of(of.inner, host);
  law.low = larger(law.low, raw(of.lower));
  law.high = smaller(law.high, raw(of.upper));
  return law;
}

template <Censoring censoring, class... Parts>
Law law_of(const Censored<censoring, Parts...>& of, Simulation& host) {
  Law law = law_of(of.inner, host);
  if constexpr (censoring == Censoring::at_limits) {
    law.floor = larger(law.floor, raw(of.first));
    law.ceiling = smaller(law.ceiling, raw(of.second));
  }
  return law;
}

// As in Datum.
int side_of(const auto& /*of*/) { return 0; }

template <Censoring censoring, class... Parts>
int side_of(const Censored<censoring, Parts...>& of) {
  if (censoring == Censoring::at_limits || raw(of.first) == 0) return side_of(of.inner);
  return censoring == Censoring::left_if_flagged ? -1 : 1;
}

}  // namespace tercet::model::family
