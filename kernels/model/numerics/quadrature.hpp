// Adaptive integrals, by the double-exponential rules of Takahasi and Mori (1974).
#pragma once

#include "kernels/model/numerics/sensitivities.hpp"

namespace tercet::model {
namespace numerics {

template <class Bound>
TERCET_HD bool is_infinite([[maybe_unused]] const Bound& bound) {
  if constexpr (is_number<Bound>) {
    return false;
  } else {
    return fabs(raw(bound)) == inf;
  }
}

// The integrand at x(t), times dx/dt. As t runs over all numbers, x runs from a to b.
template <class T, class Function, class A, class B>
TERCET_HD T mapped_integrand(const Function& function, const A& a, const B& b, double t) {
  const double u = 0.5 * pi * ::sinh(t);
  const double du = 0.5 * pi * ::cosh(t);
  T x;
  T dx;
  if (is_infinite(a) && is_infinite(b)) {
    const T direction = select(a == b, 0.0, select(a < b, 1.0, -1.0));
    x = ::sinh(u);
    dx = direction * (::cosh(u) * du);
  } else if (is_infinite(a) || is_infinite(b)) {
    const auto direction = select(a < b, 1.0, -1.0);
    const double away = ::exp(u);
    x = is_infinite(b) ? T(a + direction * away) : T(b - direction * away);
    dx = direction * (away * du);
  } else {
    const double share = 1 / (1 + ::exp(2 * fabs(u)));  // From the nearer end, so that it is exact.
    x = t < 0 ? T(a + (b - a) * share) : T(b - (b - a) * share);
    dx = (b - a) * (2 * du * share * (1 - share));
  }
  // An end may be singular. A term that has underflowed may have tangents that are not finite.
  const T value = function(x);
  const auto is_left_out = value == 0.0 || ((x == a || x == b) && !(fabs(plain(value)) < inf));
  return select(is_left_out, 0.0, value) * dx;
}

// The trapezoid rule in t, whose step is halved until the sum settles. A lane keeps the first sum
// that does. It is NaN if none does, or if the terms have not died away at the ends.
template <class T, class Function, class A, class B>
TERCET_HD T double_exponential(const Function& function, const A& a, const B& b,
                               const Tolerance& limits) {
  using Plain = decltype(plain(T()));
  constexpr int reach = 4;
  constexpr int first_judged = 8;
  T sum = 0.0;
  T result = inf - inf;
  Plain magnitude = 0.0;
  Plain at_ends = 0.0;
  Plain before = 0.0;
  auto is_done = before > 0.0;
  for (int per_unit = 1;; per_unit *= 2) {
    const int last = reach * per_unit - (per_unit > 1 ? 1 : 0);
    for (int k = -last; k <= last; k += per_unit > 1 ? 2 : 1) {
      const T term = mapped_integrand<T>(function, a, b, static_cast<double>(k) / per_unit);
      sum += term;
      magnitude += fabs(plain(term));
      if (per_unit == 1 && (k == last || k == -last)) at_ends += fabs(plain(term));
    }
    const T estimate = sum * (1.0 / per_unit);
    const Plain allowed = limits.relative * magnitude * (1.0 / per_unit);
    const bool is_last = 4.0 * reach * per_unit > limits.most_steps;
    // A narrow peak may lie between the nodes so far, so being small counts only at the end.
    const Plain error = fabs(plain(estimate) - before) + at_ends;
    const auto has_settled =
        error < allowed || (error <= allowed + limits.absolute && (a == b || is_last));
    before = plain(estimate);
    if (per_unit < first_judged && !is_last) continue;
    result = select(has_settled && !is_done, estimate, result);
    is_done = is_done || has_settled || !(magnitude < inf);
    if (is_last || in_all_lanes(is_done)) return result;
  }
}

}  // namespace numerics

// Of function(x, arguments...) from a to b, either of which may be an infinite constant.
template <class Context, class Function, Scalar A, Scalar B, class... Arguments>
TERCET_HD typename Context::Real integrate(Context& /*m*/, const Function& function, const A& a,
                                           const B& b, Tolerance limits,
                                           const Arguments&... arguments) {
  using Real = typename Context::Real;
  static_assert(__is_empty(Function),
                "the function given to integrate() cannot capture anything. Write it as "
                "[](auto x, auto a, auto b), and pass a and b after the limits");
  numerics::require_valid(limits);
  Real result = 0.0;
  const auto solve = [&]<class T>(const T& /*zero*/, const auto& keep, const auto& low,
                                  const auto& high, const auto&... own) {
    static_assert(
        requires { function(T(), own...); },
        "the function given to integrate() must take x and then each argument that "
        "follows the limits. Declare them all auto");
    const auto integrand = [&](const T& x) { return function(x, own...); };
    keep(result, numerics::double_exponential<T>(integrand, low, high, limits));
  };
  constexpr int width = numerics::width_for<A, B, Arguments...>(0);
  numerics::differentiate<Real, (width > 0 ? width : 1)>(solve, a, b, arguments...);
  return result;
}

template <class Context, class Function, Scalar A, Scalar B, class... Arguments>
TERCET_HD typename Context::Real integrate(Context& m, const Function& function, const A& a,
                                           const B& b, const Arguments&... arguments) {
  return integrate(m, function, a, b, Tolerance{}, arguments...);
}

}  // namespace tercet::model
