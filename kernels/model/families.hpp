// The mathematics of each continuous distribution, in its arguments a to d. See distributions.hpp
// for their order. A family has:
//   kernel(out, x, a, b, c, d)   calls out.term(value, slope, argument, ...) or out.add(number);
//   normalizer(b, c, d)          the rest of the log density, which a vector needs only once;
//   low(b, c, d), high(b, c, d)  the ends of its support;
//   log_tail<above>(x, a, ...)   the log of the chance to be at most x, or above it, between those;
//   prior(a, b, c, d)            for constant arguments, if it can be a prior;
// and, if its parameters can be written as a function of a standard one, standard() and place().
#pragma once

#include "kernels/model/log_tails.hpp"
#include "kernels/priors.hpp"

namespace tercet::model::family {

// The C library's lgamma writes a global, which threads would race on.
template <Scalar A>
TERCET_HD auto ln_gamma(const A& a) {
  spend<A>(3 * cost::special);
  return chain(tercet::log_gamma(raw(a)), digamma(raw(a)), a);
}

// x ln y, which is 0 at x = 0 whatever y is.
template <class X, class Y>
TERCET_HD auto times_log(const X& x, const Y& y) {
  return select(x == 0.0 && y == 0.0, 0.0, x * log(y));
}

// NaN stops the run, and names the point.
template <class Condition, class A>
TERCET_HD auto valid_if(const Condition& condition, const A& a) {
  return select(condition, a, inf - inf);
}

struct Unnormalized {
  TERCET_HD static double normalizer(auto /*b*/, auto /*c*/, auto /*d*/) { return 0; }
};

// ln(1 - e^x) for x up to 0. NaN counts as -inf, as where x is the difference of two of those.
template <class A>
TERCET_HD auto log1m_exp(const A& x) {
  return log(-expm1(maximum(-700.0, x)));
}

TERCET_HD auto standardized(const auto& x, const auto& center, const auto& scale) {
  return valid_if(scale >= 0.0, (x - center) / scale);
}

template <bool is_positive>
struct Unbounded {
  TERCET_HD static double low(auto /*b*/, auto /*c*/, auto /*d*/) { return is_positive ? 0 : -inf; }
  TERCET_HD static double high(auto /*b*/, auto /*c*/, auto /*d*/) { return inf; }
};

using Positive = Unbounded<true>;

struct Bounded {
  TERCET_HD static auto low(const auto& b, auto /*c*/, auto /*d*/) { return b; }
  TERCET_HD static auto high(auto /*b*/, const auto& c, auto /*d*/) { return c; }
};

template <bool half>
struct LocationAndScale : Unbounded<half> {
  TERCET_HD static auto place(const auto& z, const auto& a, const auto& b, auto /*c*/) {
    return valid_if(b >= 0.0, a + b * z);
  }
};

template <bool half>
struct Normal : LocationAndScale<half> {
  static constexpr bool divides_by_scale = true;  // And b is all that its normalizer reads.

  TERCET_HD static void kernel(auto& out, const auto& x, const auto& mean, const auto& sd,
                               auto /*c*/, auto /*d*/) {
    spend<decltype(wider(wider(x, mean), sd))>(5 + cost::division);
    const auto inverse = 1.0 / raw(sd);
    const auto z = (raw(x) - raw(mean)) * inverse;
    const auto pull = z * inverse;
    out.term(-0.5 * z * z, -pull, x, pull, mean, pull * z, sd);
    if constexpr (half) out.add(select(x < 0.0, -inf, 0.0));
  }
  TERCET_HD static auto normalizer(const auto& sd, auto /*c*/, auto /*d*/) {
    return (half ? log(2.0) : 0) - half_log_two_pi - log(sd);
  }
  template <bool above>
  TERCET_HD static auto log_tail(const auto& x, const auto& mean, const auto& sd, auto /*c*/,
                                 auto /*d*/) {
    const auto z = standardized(x, mean, sd);
    if constexpr (half && !above) {
      return log(erf(sqrt(0.5) * z));
    } else {
      return (half ? log(2.0) : 0) + log_phi(above ? -z : z);
    }
  }
  TERCET_HD static Prior prior(double mean, double sd, double /*c*/, double /*d*/) {
    return normal(mean, sd, half ? 0 : -inf);
  }
  TERCET_HD static Prior standard(auto /*c*/) { return prior(0, 1, 0, 0); }
};

template <bool half>
struct Student : LocationAndScale<half> {
  TERCET_HD static void kernel(auto& out, const auto& x, const auto& center, const auto& scale,
                               const auto& freedom, auto /*d*/) {
    out.add(-0.5 * (freedom + 1.0) * log1p(square((x - center) / scale) / freedom));
    if constexpr (half) out.add(select(x < 0.0, -inf, 0.0));
  }
  TERCET_HD static auto normalizer(const auto& scale, const auto& freedom, auto /*d*/) {
    return ln_gamma(0.5 * (freedom + 1.0)) - ln_gamma(0.5 * freedom) -
           log(scale * sqrt((half ? pi / 4 : pi) * freedom));
  }
  template <bool above>
  TERCET_HD static auto log_tail(const auto& x, const auto& center, const auto& scale,
                                 const auto& freedom, auto /*d*/) {
    const auto t = standardized(x, center, scale);
    if constexpr (half) {
      return log_beta_tail<above>(2.0 * log(t) - log(freedom), 0.5, 0.5 * freedom);
    } else {
      return log_student_tail<above>(t, freedom);
    }
  }
  TERCET_HD static Prior prior(double center, double scale, double freedom, double /*d*/) {
    return half ? half_student(freedom, scale) : student(freedom, center, scale);
  }
  TERCET_HD static Prior standard(Constant auto freedom) { return prior(0, 1, freedom, 0); }
};

struct LogNormal : Positive {
  TERCET_HD static void kernel(auto& out, const auto& x, const auto& mean, const auto& sd,
                               auto /*c*/, auto /*d*/) {
    const auto log_x = log(x);
    out.add(select(x > 0.0, -0.5 * square((log_x - mean) / sd) - log_x, -inf));
  }
  TERCET_HD static auto normalizer(const auto& sd, auto c, auto d) {
    return Normal<false>::normalizer(sd, c, d);
  }
  template <bool above>
  TERCET_HD static auto log_tail(const auto& x, const auto& mean, const auto& sd, auto c, auto d) {
    return Normal<false>::log_tail<above>(log(x), mean, sd, c, d);
  }
  TERCET_HD static Prior prior(double mean, double sd, double /*c*/, double /*d*/) {
    return exp_of(normal(mean, sd));
  }
  TERCET_HD static Prior standard(auto /*c*/) { return normal(0, 1); }
  TERCET_HD static auto place(const auto& z, const auto& mean, const auto& sd, auto /*c*/) {
    return valid_if(sd >= 0.0, exp(mean + sd * z));
  }
};

struct TruncatedNormal : Unnormalized {
  TERCET_HD static auto log_mass(const auto& mean, const auto& sd, const auto& low,
                                 const auto& high) {
    // Reflected into the lower tail, where the cdf keeps its digits. Infinite bounds have no slope.
    const auto sds = [&](const auto& bound) {
      return (minimum(maximum(bound, -1e100), 1e100) - mean) / sd;
    };
    const auto near = log_phi(minimum(minimum(-sds(low), sds(high)), 40.0));
    const auto far = log_phi(maximum(minimum(sds(low), -sds(high)), -1e6));
    return near + log(-expm1(far - near));
  }
  TERCET_HD static void kernel(auto& out, const auto& x, const auto& mean, const auto& sd,
                               const auto& low, const auto& high) {
    out.add(select(x < low || x > high, -inf,
                   -0.5 * square((x - mean) / sd) - log(sd) - half_log_two_pi -
                       log_mass(mean, sd, low, high)));
  }
  TERCET_HD static auto low(auto /*b*/, const auto& c, auto /*d*/) { return c; }
  TERCET_HD static auto high(auto /*b*/, auto /*c*/, const auto& d) { return d; }
  template <bool above>
  TERCET_HD static auto log_tail(const auto& x, const auto& mean, const auto& sd, const auto& low,
                                 const auto& high) {
    if constexpr (above) {
      return log_mass(mean, sd, x, high) - log_mass(mean, sd, low, high);
    } else {
      return log_mass(mean, sd, low, x) - log_mass(mean, sd, low, high);
    }
  }
  TERCET_HD static Prior prior(double mean, double sd, double low, double high) {
    return normal(mean, sd, low, high);
  }
};

enum class Span { uniform, periodic, flat };

template <Span span>
struct Uniform : Bounded {
  static constexpr bool is_uniform = true;

  TERCET_HD static void kernel(auto& out, const auto& x, auto /*a*/, const auto& low,
                               const auto& high, auto /*d*/) {
    out.add(select(x < low || x > high, -inf, 0.0));
  }
  TERCET_HD static auto normalizer([[maybe_unused]] const auto& low,
                                   [[maybe_unused]] const auto& high, auto /*d*/) {
    if constexpr (span == Span::flat) {
      return 0.0;
    } else {
      return -log(high - low);
    }
  }
  template <bool above>
  TERCET_HD static auto log_tail(const auto& x, auto /*a*/, const auto& low, const auto& high,
                                 auto /*d*/) {
    static_assert(span != Span::flat, "Flat() has no cdf. Use Uniform()");
    if constexpr (above) {
      return log((high - x) / (high - low));
    } else {
      return log((x - low) / (high - low));
    }
  }
  TERCET_HD static Prior prior(double /*a*/, double low, double high, double /*d*/) {
    if (span == Span::flat && !(high - low < inf))
      return flat(low > -inf ? low : high < inf ? high : 0, 1, low, high);
    return span == Span::periodic ? periodic(low, high) : uniform(low, high);
  }
  TERCET_HD static Prior standard(auto /*c*/) { return prior(0, 0, 1, 0); }
  TERCET_HD static auto place(const auto& z, auto /*a*/, const auto& low, const auto& high) {
    return valid_if(high >= low, low + (high - low) * z);
  }
};

struct Fixed {
  TERCET_HD static Prior prior(double value, double /*b*/, double /*c*/, double /*d*/) {
    return fixed_at(value);
  }
};

struct LogUniform : Bounded {
  TERCET_HD static void kernel(auto& out, const auto& x, auto /*a*/, const auto& low,
                               const auto& high, auto /*d*/) {
    out.add(select(x < low || x > high, -inf, -log(x)));
  }
  TERCET_HD static auto normalizer(const auto& low, const auto& high, auto /*d*/) {
    return -log(log(high / low));
  }
  template <bool above>
  TERCET_HD static auto log_tail(const auto& x, auto a, const auto& low, const auto& high, auto d) {
    return Uniform<Span::uniform>::log_tail<above>(log(x), a, log(low), log(high), d);
  }
  TERCET_HD static Prior prior(double /*a*/, double low, double high, double /*d*/) {
    return exp_of(uniform(log(low), log(high)));
  }
  TERCET_HD static Prior standard(auto /*c*/) { return uniform(0, 1); }
  TERCET_HD static auto place(const auto& z, auto /*a*/, const auto& low, const auto& high) {
    return valid_if(high >= low && low > 0.0, low * exp(z * log(high / low)));
  }
};

struct Gamma : Positive {
  TERCET_HD static void kernel(auto& out, const auto& x, auto /*a*/, const auto& rate,
                               const auto& shape, auto /*d*/) {
    out.add(select(x < 0.0, -inf, times_log(shape - 1.0, x) - rate * x));
  }
  TERCET_HD static auto normalizer(const auto& rate, const auto& shape, auto /*d*/) {
    return shape * log(rate) - ln_gamma(shape);
  }
  template <bool above>
  TERCET_HD static auto log_tail(const auto& x, auto /*a*/, const auto& rate, const auto& shape,
                                 auto /*d*/) {
    if constexpr (above && Constant<decltype(wider(shape, shape))>) {
      using Result = decltype(rate * x);
      if (shape == 1) return Result(valid_if(rate >= 0.0, -rate * x));
    }
    return log_gamma_tail<above>(rate * x, shape);
  }
  TERCET_HD static Prior prior(double /*a*/, double rate, double shape, double /*d*/) {
    return gamma_prior(shape, rate);
  }
  TERCET_HD static Prior standard(Constant auto shape) { return gamma_prior(shape, 1); }
  TERCET_HD static auto place(const auto& z, auto /*a*/, const auto& rate, auto /*c*/) {
    return valid_if(rate >= 0.0, z / rate);
  }
};

struct Beta : Positive {
  TERCET_HD static double high(auto /*b*/, auto /*c*/, auto /*d*/) { return 1; }
  TERCET_HD static void kernel(auto& out, const auto& x, auto /*a*/, const auto& p, const auto& q,
                               auto /*d*/) {
    out.add(select(x < 0.0 || x > 1.0, -inf, times_log(p - 1.0, x) + times_log(q - 1.0, 1.0 - x)));
  }
  TERCET_HD static auto normalizer(const auto& p, const auto& q, auto /*d*/) {
    return ln_gamma(p + q) - ln_gamma(p) - ln_gamma(q);
  }
  template <bool above>
  TERCET_HD static auto log_tail(const auto& x, auto /*a*/, const auto& p, const auto& q,
                                 auto /*d*/) {
    return log_beta_tail<above>(log(x) - log1p(-x), p, q);
  }
  TERCET_HD static Prior prior(double /*a*/, double p, double q, double /*d*/) {
    return beta_prior(p, q);
  }
};

struct InverseGamma : Positive {
  TERCET_HD static void kernel(auto& out, const auto& x, auto /*a*/, const auto& scale,
                               const auto& shape, auto /*d*/) {
    out.add(select(x <= 0.0, -inf, -(shape + 1.0) * log(x) - scale / x));
  }
  TERCET_HD static auto normalizer(const auto& scale, const auto& shape, auto d) {
    return Gamma::normalizer(scale, shape, d);
  }
  template <bool above>
  TERCET_HD static auto log_tail(const auto& x, auto /*a*/, const auto& scale, const auto& shape,
                                 auto /*d*/) {
    return log_gamma_tail<!above>(scale / x, shape);
  }
  TERCET_HD static Prior prior(double /*a*/, double scale, double shape, double /*d*/) {
    return inverse_gamma_prior(shape, scale);
  }
  TERCET_HD static Prior standard(Constant auto shape) { return inverse_gamma_prior(shape, 1); }
  TERCET_HD static auto place(const auto& z, auto /*a*/, const auto& scale, auto /*c*/) {
    return valid_if(scale >= 0.0, scale * z);
  }
};

struct Laplace : LocationAndScale<false> {
  TERCET_HD static void kernel(auto& out, const auto& x, const auto& center, const auto& scale,
                               auto /*c*/, auto /*d*/) {
    out.add(-fabs(x - center) / scale);
  }
  TERCET_HD static auto normalizer(const auto& scale, auto /*c*/, auto /*d*/) {
    return -log(2.0 * scale);
  }
  template <bool above>
  TERCET_HD static auto log_tail(const auto& x, const auto& center, const auto& scale, auto /*c*/,
                                 auto /*d*/) {
    const auto z = (above ? -1.0 : 1.0) * standardized(x, center, scale);
    return select(z < 0.0, z - log(2.0), log1p(-0.5 * exp(-z)));
  }
  TERCET_HD static Prior prior(double center, double scale, double /*c*/, double /*d*/) {
    return laplace_prior(center, scale);
  }
  TERCET_HD static Prior standard(auto /*c*/) { return laplace_prior(0, 1); }
};

struct Weibull : Positive {
  TERCET_HD static void kernel(auto& out, const auto& x, auto /*a*/, const auto& scale,
                               const auto& shape, auto /*d*/) {
    out.add(select(x < 0.0, -inf, times_log(shape - 1.0, x) - pow(x / scale, shape)));
  }
  TERCET_HD static auto normalizer(const auto& scale, const auto& shape, auto /*d*/) {
    return log(shape) - shape * log(scale);
  }
  template <bool above>
  TERCET_HD static auto log_tail(const auto& x, auto /*a*/, const auto& scale, const auto& shape,
                                 auto /*d*/) {
    const auto log_hazard = valid_if(shape > 0.0, shape * log(x / scale));
    if constexpr (above) {
      return -exp(log_hazard);
    } else {
      return select(log_hazard < -40.0, log_hazard, log1m_exp(-exp(log_hazard)));
    }
  }
  TERCET_HD static Prior prior(double /*a*/, double scale, double shape, double /*d*/) {
    return weibull_prior(shape, scale);
  }
  TERCET_HD static Prior standard(auto /*c*/) { return gamma_prior(1, 1); }
  TERCET_HD static auto place(const auto& z, auto /*a*/, const auto& scale, const auto& shape) {
    return valid_if(scale >= 0.0 && shape > 0.0, scale * pow(z, 1.0 / shape));
  }
};

// Whether a run may sample such a parameter as it is, where the data pin it down.
template <class Of>
inline constexpr bool can_be_centered =
    is_same<Of, Normal<false>> || is_same<Of, Student<false>> || is_same<Of, LogNormal>;

}  // namespace tercet::model::family
