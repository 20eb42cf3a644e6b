// Logarithms of the incomplete gamma and beta functions, with their slopes, on a model's numbers.
#pragma once

#include "kernels/incomplete.hpp"
#include "kernels/model/functions.hpp"

namespace tercet::model::family {

struct LogTail {
  double value;
  double slope;  // By x.

  TERCET_HD static LogTail undefined() { return {inf - inf, inf - inf}; }

  TERCET_HD static LogTail of(const NearTail& near, bool above) {
    const double value = near.log_of(above);
    // The front may underflow, or be too large for the difference of logarithms to keep digits.
    const double rate = above == near.is_above ? 1 / near.factor : exp(near.log_front - value);
    return {value, above ? -rate : rate};
  }
};

struct GammaTail {
  TERCET_OUT_OF_LINE static LogTail at(bool above, double x, double shape, double /*unused*/) {
    if (!(shape > 0 && x >= 0)) return LogTail::undefined();
    if (x == 0 || x == inf) return {above == (x == 0) ? 0 : -inf, 0};
    const LogTail by_log = LogTail::of(near_gamma_tail(shape, x), above);
    return {by_log.value, by_log.slope / x};
  }
};

// Of the log odds, which keep their digits at both ends.
struct BetaTail {
  TERCET_OUT_OF_LINE static LogTail at(bool above, double log_odds, double a, double b) {
    if (!(a > 0 && b > 0)) return LogTail::undefined();
    const Tails x = {1 / (1 + exp(-log_odds)), 1 / (1 + exp(log_odds))};
    return LogTail::of(near_beta_tail(a, b, x), above);
  }
};

struct StudentTail {
  TERCET_OUT_OF_LINE static LogTail at(bool above, double t, double freedom, double /*unused*/) {
    // Nearer to 0 the cdf is 1/2 to all digits, and at 0 the slope would be 0 / 0.
    const double size = larger(fabs(t), 1e-20);
    const LogTail both = BetaTail::at(true, 2 * log(size) - log(freedom), 0.5, 0.5 * freedom);
    const double rate = (above ? 2 : -2) * both.slope / size;
    if (above == (t > 0)) return {both.value - log(2.0), rate};
    const double other = 0.5 * exp(both.value);
    return {log1p(-other), rate * other / (1 - other)};
  }
};

// The slopes by the shapes p and q have no short formula. Central differences give them to about
// 1e-9.
template <class Tail, bool above, Scalar X, Scalar P, Scalar Q>
TERCET_HD auto log_tail_by_lane(const X& x, const P& p, const Q& q) {
  using V = decltype(raw(x) + raw(p) + raw(q));
  spend<decltype(wider(wider(x, p), q))>(25 * cost::special *
                                         (1 + 2 * (is_number<P> + is_number<Q>)));
  double xs[lanes_of<V>];
  double ps[lanes_of<V>];
  double qs[lanes_of<V>];
  double slopes[lanes_of<V>];
  store_lanes(V(raw(x)), xs);
  store_lanes(V(raw(p)), ps);
  store_lanes(V(raw(q)), qs);
  for (int k = 0; k < lanes_of<V>; ++k) {
    constexpr double step = 1e-5;
    const auto at = [&, x = xs[k], p = ps[k], q = qs[k]](double p_step, double q_step) {
      return Tail::at(above, x, p * (1 + p_step), q * (1 + q_step));
    };
    const LogTail tail = at(0, 0);
    xs[k] = tail.value;
    slopes[k] = tail.slope;
    if (is_tracked<P>) ps[k] = (at(step, 0).value - at(-step, 0).value) / (2 * step * ps[k]);
    if (is_tracked<Q>) qs[k] = (at(0, step).value - at(0, -step).value) / (2 * step * qs[k]);
  }
  return chain(load_lanes<V>(xs), load_lanes<V>(slopes), x, load_lanes<V>(ps), p, load_lanes<V>(qs),
               q);
}

template <bool above>
TERCET_HD auto log_gamma_tail(const auto& x, const auto& shape) {
  return log_tail_by_lane<GammaTail, above>(x, shape, 0.0);
}

template <bool above>
TERCET_HD auto log_beta_tail(const auto& log_odds, const auto& a, const auto& b) {
  return log_tail_by_lane<BetaTail, above>(log_odds, a, b);
}

template <bool above>
TERCET_HD auto log_student_tail(const auto& t, const auto& freedom) {
  return log_tail_by_lane<StudentTail, above>(t, freedom, 0.0);
}

}  // namespace tercet::model::family
