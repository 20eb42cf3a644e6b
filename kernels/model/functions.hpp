// The maths of a model. Each function takes a constant, a number or a vector.
#pragma once

#include "kernels/model/vector.hpp"
#include "kernels/special.hpp"

namespace tercet::model {

inline constexpr double pi = two_pi / 2;
inline constexpr double inf = TERCET_INFINITY;

// On a double or a batch. Each lane's value is its own, which xsimd's sine does not promise.
namespace values {

template <class V>
TERCET_HD SineCosine<V> radians(const V& x) {
  return sincos_turns(x * (1 / two_pi));
}

// ln(1 + e^x) and its slope, from one exponential.
template <class V>
struct SoftPlus {
  V value;
  V slope;

  TERCET_HD explicit SoftPlus(const V& x) {
    const V small = quick_exp(-fabs(x));
    value = larger(x, V(0.0)) + quick_log1p(small);
    slope = select(x > V(0.0), V(1.0), small) / (1.0 + small);
  }
};

}  // namespace values

// `value` is an expression in x, and `slope` one in x and the value y.
#define TERCET_FUNCTION_OF(Kind, name, value, slope, operations)                 \
  template <Kind A>                                                              \
  TERCET_HD auto name(const A& a) {                                              \
    using V = decltype(raw(a));                                                  \
    if constexpr (Counted<A>) spend<A>(operations);                              \
    const V x = raw(a);                                                          \
    const V y = (value);                                                         \
    return chain(y, (slope), a);                                                 \
  }                                                                              \
  template <Vector A>                                                            \
  TERCET_HD auto name(const A& a) {                                              \
    return lazy(a.size(), [a = hold(a)](int i) { return name(element(a, i)); }); \
  }

template <class A>
concept AnyNumber = is_number<A>;

// The C library has these for constants.
#define TERCET_LIBRARY_FUNCTION(name, value, slope, operations) \
  using ::name;                                                 \
  TERCET_FUNCTION_OF(AnyNumber, name, value, slope, operations)
TERCET_LIBRARY_FUNCTION(exp, quick_exp(x), y, cost::exponential)
TERCET_LIBRARY_FUNCTION(expm1, expm1(x), y + 1.0, cost::exponential)
TERCET_LIBRARY_FUNCTION(log, quick_log(x), 1.0 / x, cost::logarithm)
TERCET_LIBRARY_FUNCTION(log10, quick_log(x) * 0.434294481903251827651, 0.434294481903251827651 / x,
                        cost::logarithm)
TERCET_LIBRARY_FUNCTION(log1p, quick_log1p(x), 1.0 / (1.0 + x), cost::logarithm)
TERCET_LIBRARY_FUNCTION(sqrt, sqrt(x), 0.5 / y, cost::root)
TERCET_LIBRARY_FUNCTION(fabs, fabs(x), select(x < V(0.0), V(-1.0), V(1.0)), 0)
TERCET_LIBRARY_FUNCTION(abs, fabs(x), select(x < V(0.0), V(-1.0), V(1.0)), 0)
TERCET_LIBRARY_FUNCTION(floor, floor(x), 0.0, 0)
TERCET_LIBRARY_FUNCTION(rint, rint(x), 0.0, 0)
TERCET_LIBRARY_FUNCTION(sin, values::radians(x).sine, values::radians(x).cosine, cost::wave)
TERCET_LIBRARY_FUNCTION(cos, values::radians(x).cosine, -values::radians(x).sine, cost::wave)
TERCET_LIBRARY_FUNCTION(tan, values::radians(x).sine / values::radians(x).cosine, 1.0 + y * y,
                        cost::wave)
TERCET_LIBRARY_FUNCTION(asin, asin(x), 1.0 / sqrt(1.0 - x * x), cost::special)
TERCET_LIBRARY_FUNCTION(acos, acos(x), -1.0 / sqrt(1.0 - x * x), cost::special)
TERCET_LIBRARY_FUNCTION(atan, atan(x), 1.0 / (1.0 + x * x), cost::special)
TERCET_LIBRARY_FUNCTION(sinh, 0.5 * (expm1(x) - expm1(-x)), sqrt(1.0 + y * y),
                        2 * cost::exponential)
TERCET_LIBRARY_FUNCTION(cosh, 0.5 * (exp(x) + exp(-x)), 0.5 * (expm1(x) - expm1(-x)),
                        2 * cost::exponential)
TERCET_LIBRARY_FUNCTION(tanh, tanh(x), 1.0 - y * y, cost::special)
TERCET_LIBRARY_FUNCTION(erf, erf(x), 1.128379167095512573896 * exp(-x * x), cost::special)
TERCET_LIBRARY_FUNCTION(erfc, erfc(x), -1.128379167095512573896 * exp(-x * x), cost::special)
TERCET_LIBRARY_FUNCTION(lgamma, tercet::log_gamma(x), digamma(x), 3 * cost::special)
#undef TERCET_LIBRARY_FUNCTION

TERCET_FUNCTION_OF(Scalar, square, x* x, 2.0 * x, 0)
TERCET_FUNCTION_OF(Scalar, inv_logit, values::SoftPlus<V>(x).slope, y*(1.0 - y), cost::exponential)
TERCET_FUNCTION_OF(Scalar, log1p_exp, values::SoftPlus<V>(x).value, values::SoftPlus<V>(x).slope,
                   cost::special)
TERCET_FUNCTION_OF(Scalar, log_phi, log_normal_cdf(x), exp(-0.5 * x * x - half_log_two_pi - y),
                   3 * cost::special)
#undef TERCET_FUNCTION_OF

// The sine and cosine of 2 pi turns, for the price of one. Whole turns drop out exactly.
template <class V, class Track>
TERCET_HD SineCosine<Number<V, Track>> sincos_turns(const Number<V, Track>& turns) {
  spend<Number<V, Track>>(cost::wave);
  const SineCosine<V> wave = tercet::sincos_turns(turns.value);
  return {chain(wave.sine, two_pi * wave.cosine, turns),
          chain(wave.cosine, -two_pi * wave.sine, turns)};
}

using ::atan2;
using ::hypot;
using ::pow;

template <class A, class B>
requires NumberPair<A, B> TERCET_HD auto hypot(const A& a, const B& b) {
  spend<decltype(wider(a, b))>(cost::root + cost::division);
  const auto length = sqrt(raw(a) * raw(a) + raw(b) * raw(b));
  const auto inverse = 1.0 / larger(length, decltype(length)(1e-300));
  return chain(length, raw(a) * inverse, a, raw(b) * inverse, b);
}

template <class A, class B>
requires NumberPair<A, B> TERCET_HD auto atan2(const A& y, const B& x) {
  using V = decltype(raw(y) + raw(x));
  spend<decltype(wider(y, x))>(cost::special);
  const V inverse = 1.0 / V(raw(x) * raw(x) + raw(y) * raw(y));
  return chain(atan2(V(raw(y)), V(raw(x))), raw(x) * inverse, y, -raw(y) * inverse, x);
}

// A whole power of any number, or any power of one that is not negative.
template <class A, class B>
requires NumberPair<A, B> TERCET_HD auto pow(const A& base, const B& power) {
  using V = decltype(raw(base) + raw(power));
  const V x(raw(base));
  if constexpr (Constant<B>) {
    if (const double n = power; n == rint(n) && fabs(n) <= 32) {
      spend<A>(fabs(n));
      const V factor = n < 0 ? 1.0 / x : x;
      V before(1.0);
      for (int k = 1; k < fabs(n); ++k) before *= factor;
      const V y = n == 0 ? V(1.0) : before * factor;
      return chain(y, n * (n < 0 ? y * factor : before), base);
    }
  }
  spend<decltype(wider(base, power))>(cost::logarithm + cost::exponential);
  const V log_base(quick_log(raw(base)));
  const V y = select(V(raw(power)) == V(0.0), V(1.0), quick_exp(raw(power) * log_base));
  const auto zero = x == V(0.0);
  return chain(y, select(zero, x, raw(power) * y / x), base, select(zero, x, y * log_base), power);
}

template <Scalar A, Scalar B>
TERCET_HD auto minimum(const A& a, const B& b) {
  return select(b < a, b, a);
}

template <Scalar A, Scalar B>
TERCET_HD auto maximum(const A& a, const B& b) {
  return select(b > a, b, a);
}

using ::fmax;
using ::fmin;

template <class A, class B>
requires NumberPair<A, B> TERCET_HD auto fmin(const A& a, const B& b) { return minimum(a, b); }

template <class A, class B>
requires NumberPair<A, B> TERCET_HD auto fmax(const A& a, const B& b) { return maximum(a, b); }

// ln(e^a + e^b), as for a mixture.
template <Scalar A, Scalar B>
TERCET_HD auto log_sum_exp(const A& a, const B& b) {
  using V = decltype(raw(a) + raw(b));
  spend<decltype(wider(a, b))>(cost::special);
  const V top = larger(V(raw(a)), V(raw(b)));
  const V gap = select(top > V(-inf), V(raw(a) - raw(b)), V(0.0));
  const V small = quick_exp(-fabs(gap));
  const V share = select(gap > V(0.0), V(1.0), small) / (1.0 + small);
  return chain(top + quick_log1p(small), share, a, 1.0 - share, b);
}

TERCET_ELEMENTWISE(hypot, hypot(a, b))
TERCET_ELEMENTWISE(atan2, atan2(a, b))
TERCET_ELEMENTWISE(pow, pow(a, b))
TERCET_ELEMENTWISE(minimum, minimum(a, b))
TERCET_ELEMENTWISE(maximum, maximum(a, b))
TERCET_ELEMENTWISE(log_sum_exp, log_sum_exp(a, b))
#undef TERCET_ELEMENTWISE

}  // namespace tercet::model
