// The operations of the model graph, each with its one formula for SIMD lanes and GPU threads.
// host/models/graph/derivatives.cpp has their slopes. A truth value is 0 or 1.
#pragma once

#include "kernels/lane_functions.hpp"
#include "kernels/priors.hpp"

namespace tercet::graph {

// Name, number of arguments, cost in additions, and formula in a, b and c.
#define TERCET_OPERATIONS(X)                                         \
  X(copy, 1, 1, a)                                                   \
  X(negate, 1, 1, -a)                                                \
  X(abs, 1, 1, fabs(a))                                              \
  X(add, 2, 1, a + b)                                                \
  X(subtract, 2, 1, a - b)                                           \
  X(multiply, 2, 1, (a * b))                                         \
  X(divide, 2, 3, a / b)                                             \
  X(multiply_add, 3, 1, (a * b) + c)                                 \
  X(multiply_subtract, 3, 1, (a * b) - c)                            \
  X(subtract_product, 3, 1, c - a * b)                               \
  X(multiply_nonzero, 2, 2, select(a == T(0.0), T(0.0), (a * b)))    \
  X(less, 2, 1, select(a < b, T(1.0), T(0.0)))                       \
  X(less_equal, 2, 1, select(a <= b, T(1.0), T(0.0)))                \
  X(equal, 2, 1, select(a == b, T(1.0), T(0.0)))                     \
  X(select, 3, 2, select(a == T(0.0), c, b))                         \
  X(minimum, 2, 2, select(a <= b, a, select(b < a, b, a + b)))       \
  X(maximum, 2, 2, select(a >= b, a, select(b > a, b, a + b)))       \
  X(floor, 1, 4, floor(a))                                           \
  X(rint, 1, 4, rint(a))                                             \
  X(reciprocal, 1, 4, 1.0 / a)                                       \
  X(sqrt, 1, 6, sqrt(a))                                             \
  X(exp, 1, 10, quick_exp(a))                                        \
  X(expm1, 1, 16, expm1(a))                                          \
  X(log, 1, 10, quick_log(a))                                        \
  X(log1p, 1, 12, quick_log1p(a))                                    \
  X(sin, 1, 14, sincos_turns(T(a*(1 / two_pi))).sine)                \
  X(cos, 1, 10, sincos_turns(T(a*(1 / two_pi))).cosine)              \
  X(asin, 1, 30, asin(a))                                            \
  X(atan, 1, 30, atan(a))                                            \
  X(tanh, 1, 30, tanh(a))                                            \
  X(erf, 1, 40, erf(a))                                              \
  X(erfc, 1, 40, erfc(a))                                            \
  X(log_normal_cdf, 1, 90, log_normal_cdf(a))                        \
  X(normal_quantile, 1, 130, whole_normal_quantile(a))               \
  X(log_gamma, 1, 60, whole_log_gamma(a))                            \
  X(digamma, 1, 60, digamma(a))                                      \
  X(bessel_j0, 1, 300, each_lane(a, [](double x) { return j0(x); })) \
  X(bessel_j1, 1, 300, each_lane(a, [](double x) { return j1(x); })) \
  X(gamma_below, 2, 1500, by_lane(a, b, c, gamma_tail<false>))       \
  X(gamma_above, 2, 1500, by_lane(a, b, c, gamma_tail<true>))        \
  X(beta_below, 3, 3000, by_lane(a, b, c, beta_tail))                \
  X(gamma_quantile, 2, 9000, by_lane(a, b, c, gamma_quantile))       \
  X(beta_quantile, 3, 18000, by_lane(a, b, c, beta_quantile))

enum class Op : unsigned char {
#define TERCET_NAME(name, arity, cost, formula) name,
  TERCET_OPERATIONS(TERCET_NAME)
#undef TERCET_NAME
  // Those that read a table or a list. Graph and Instruction describe them.
  look_up,
  search,
  product_row,
  dot,
  // Only in a graph.
  input,
  constant,
  sum,
  vector,
  // Only in a program.
  gather,
  accumulate,
  product_back,
  dot_back,
};

template <class T>
TERCET_HD T whole_normal_quantile(const T& p) {
  const T at_ends = select(p == T(0.0), T(-infinity()), T(infinity()));
  return select(p > T(0.0) && p < T(1.0), normal_quantile(p),
                select(p == T(0.0) || p == T(1.0), at_ends, T(0.0) * at_ends));
}

// ln |Gamma(x)|, by reflection below 0.
template <class T>
TERCET_HD T whole_log_gamma(const T& x) {
  const auto is_negative = x < T(0.0);
  const T value = log_gamma(select(is_negative, 1.0 - x, x));
  if (all_lanes(!is_negative)) return value;
  const T sine = fabs(sincos_turns(T(0.5 * (x - rint(x)))).sine);
  return select(is_negative, log(0.5 * two_pi / sine) - value, value);
}

template <bool is_above>
TERCET_HD double gamma_tail(double shape, double x, double /*unused*/) {
  if (!(shape > 0 && shape < infinity() && x >= 0)) return infinity() - infinity();
  const Tails tails = x < infinity() ? incomplete_gamma(shape, x) : Tails{1, 0};
  return is_above ? tails.above : tails.below;
}

TERCET_HD double beta_tail(double a, double b, double x) {
  return a > 0 && b > 0 && x >= 0 && x <= 1 ? incomplete_beta(a, b, {x, 1 - x}).below
                                            : infinity() - infinity();
}

TERCET_HD double gamma_quantile(double shape, double p, double /*unused*/) {
  return shape > 0 && p > 0 && p < 1 ? gamma_prior(shape, 1).solve_quantile(p)
                                     : infinity() - infinity();
}

TERCET_HD double beta_quantile(double a, double b, double p) {
  return a > 0 && b > 0 && p > 0 && p < 1 ? beta_prior(a, b).solve_quantile(p)
                                          : infinity() - infinity();
}

template <class T>
TERCET_HD T by_lane(const T& a, const T& b, const T& c, double (*of)(double, double, double)) {
  double lanes[3][lanes_of<T>];
  store_lanes(a, lanes[0]);
  store_lanes(b, lanes[1]);
  store_lanes(c, lanes[2]);
  for (int k = 0; k < lanes_of<T>; ++k) lanes[0][k] = of(lanes[0][k], lanes[1][k], lanes[2][k]);
  return load_lanes<T>(lanes[0]);
}

template <Op op, class T>
TERCET_HD T compute(const T& a, [[maybe_unused]] const T& b, [[maybe_unused]] const T& c) {
#define TERCET_FORMULA(name, arity, cost, formula) \
  if constexpr (op == Op::name) return formula;
  TERCET_OPERATIONS(TERCET_FORMULA)
#undef TERCET_FORMULA
}

// An index outside the table takes its nearest end.
TERCET_HD double look_up(const double* table, int length, double index) {
  return table[index >= 0 ? static_cast<int>(smaller(index, length - 1.0)) : 0];
}

// The number of entries of a rising table that are at most x.
TERCET_HD double search(const double* table, int length, double x) {
  int first = 0;
  for (int left = length; left > 1; left -= left / 2)
    first += table[first + left / 2] <= x ? left / 2 : 0;
  return first + (table[first] <= x ? 1 : 0);
}

}  // namespace tercet::graph
