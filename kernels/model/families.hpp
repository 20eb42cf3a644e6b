// The mathematics of each distribution, in its arguments a to d. See distributions.hpp for their
// order. A family has:
//   kernel(out, x, a, b, c, d)   calls out.term(value, slope, argument, ...) or out.add(number);
//   normalizer(b, c, d)          the rest of the log density, which a vector needs only once;
//   prior(a, b, c, d)            for constant arguments, if it can be a prior;
// and, if its parameters can be written as a function of a standard one, standard() and place().
#pragma once

#include "kernels/model/functions.hpp"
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

struct LocationAndScale {
  TERCET_HD static auto place(const auto& z, const auto& a, const auto& b, auto /*c*/) {
    return valid_if(b >= 0.0, a + b * z);
  }
};

template <bool half>
struct Normal : LocationAndScale {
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
  TERCET_HD static Prior prior(double mean, double sd, double /*c*/, double /*d*/) {
    return normal(mean, sd, half ? 0 : -inf);
  }
  TERCET_HD static Prior standard(auto /*c*/) { return prior(0, 1, 0, 0); }
};

template <bool half>
struct Student : LocationAndScale {
  TERCET_HD static void kernel(auto& out, const auto& x, const auto& center, const auto& scale,
                               const auto& freedom, auto /*d*/) {
    out.add(-0.5 * (freedom + 1.0) * log1p(square((x - center) / scale) / freedom));
    if constexpr (half) out.add(select(x < 0.0, -inf, 0.0));
  }
  TERCET_HD static auto normalizer(const auto& scale, const auto& freedom, auto /*d*/) {
    return ln_gamma(0.5 * (freedom + 1.0)) - ln_gamma(0.5 * freedom) -
           log(scale * sqrt((half ? pi / 4 : pi) * freedom));
  }
  TERCET_HD static Prior prior(double center, double scale, double freedom, double /*d*/) {
    return half ? half_student(freedom, scale) : student(freedom, center, scale);
  }
  TERCET_HD static Prior standard(Constant auto freedom) { return prior(0, 1, freedom, 0); }
};

struct LogNormal {
  TERCET_HD static void kernel(auto& out, const auto& x, const auto& mean, const auto& sd,
                               auto /*c*/, auto /*d*/) {
    const auto log_x = log(x);
    out.add(select(x > 0.0, -0.5 * square((log_x - mean) / sd) - log_x, -inf));
  }
  TERCET_HD static auto normalizer(const auto& sd, auto c, auto d) {
    return Normal<false>::normalizer(sd, c, d);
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
  TERCET_HD static void kernel(auto& out, const auto& x, const auto& mean, const auto& sd,
                               const auto& low, const auto& high) {
    // Reflected into the lower tail, where the cdf keeps its digits. Infinite bounds have no slope.
    const auto sds = [&](const auto& bound) {
      return (minimum(maximum(bound, -1e100), 1e100) - mean) / sd;
    };
    const auto near = log_phi(minimum(minimum(-sds(low), sds(high)), 40.0));
    const auto far = log_phi(maximum(minimum(sds(low), -sds(high)), -1e6));
    const auto log_mass = near + log(-expm1(far - near));
    out.add(select(x < low || x > high, -inf,
                   -0.5 * square((x - mean) / sd) - log(sd) - half_log_two_pi - log_mass));
  }
  TERCET_HD static Prior prior(double mean, double sd, double low, double high) {
    return normal(mean, sd, low, high);
  }
};

enum class Span { uniform, periodic, flat };

template <Span span>
struct Uniform {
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

struct LogUniform {
  TERCET_HD static void kernel(auto& out, const auto& x, auto /*a*/, const auto& low,
                               const auto& high, auto /*d*/) {
    out.add(select(x < low || x > high, -inf, -log(x)));
  }
  TERCET_HD static auto normalizer(const auto& low, const auto& high, auto /*d*/) {
    return -log(log(high / low));
  }
  TERCET_HD static Prior prior(double /*a*/, double low, double high, double /*d*/) {
    return exp_of(uniform(log(low), log(high)));
  }
  TERCET_HD static Prior standard(auto /*c*/) { return uniform(0, 1); }
  TERCET_HD static auto place(const auto& z, auto /*a*/, const auto& low, const auto& high) {
    return valid_if(high >= low && low > 0.0, low * exp(z * log(high / low)));
  }
};

struct Gamma {
  TERCET_HD static void kernel(auto& out, const auto& x, auto /*a*/, const auto& rate,
                               const auto& shape, auto /*d*/) {
    out.add(select(x < 0.0, -inf, times_log(shape - 1.0, x) - rate * x));
  }
  TERCET_HD static auto normalizer(const auto& rate, const auto& shape, auto /*d*/) {
    return shape * log(rate) - ln_gamma(shape);
  }
  TERCET_HD static Prior prior(double /*a*/, double rate, double shape, double /*d*/) {
    return gamma_prior(shape, rate);
  }
  TERCET_HD static Prior standard(Constant auto shape) { return gamma_prior(shape, 1); }
  TERCET_HD static auto place(const auto& z, auto /*a*/, const auto& rate, auto /*c*/) {
    return valid_if(rate >= 0.0, z / rate);
  }
};

struct Beta {
  TERCET_HD static void kernel(auto& out, const auto& x, auto /*a*/, const auto& p, const auto& q,
                               auto /*d*/) {
    out.add(select(x < 0.0 || x > 1.0, -inf, times_log(p - 1.0, x) + times_log(q - 1.0, 1.0 - x)));
  }
  TERCET_HD static auto normalizer(const auto& p, const auto& q, auto /*d*/) {
    return ln_gamma(p + q) - ln_gamma(p) - ln_gamma(q);
  }
  TERCET_HD static Prior prior(double /*a*/, double p, double q, double /*d*/) {
    return beta_prior(p, q);
  }
};

template <bool of_log>
struct Poisson : Unnormalized {
  TERCET_HD static void kernel(auto& out, double count, const auto& rate, auto /*b*/, auto /*c*/,
                               auto /*d*/) {
    require(count >= 0 && count == rint(count),
            "a Poisson count in the data is not a whole number from 0", 0);
    const double log_factorial = count < 2 ? 0 : tercet::log_gamma(count + 1);
    if constexpr (of_log) {
      spend<decltype(wider(rate, rate))>(cost::exponential);
      const auto mean = exp(raw(rate));
      out.term(count * raw(rate) - mean - log_factorial, count - mean, rate);
    } else {
      out.add(times_log(count, rate) - rate - log_factorial);
    }
  }
};

template <bool of_logit>
struct Bernoulli : Unnormalized {
  TERCET_HD static void kernel(auto& out, double outcome, const auto& chance, auto /*b*/,
                               auto /*c*/, auto /*d*/) {
    require(outcome == 0 || outcome == 1, "a Bernoulli outcome in the data is neither 0 nor 1", 0);
    if constexpr (of_logit) {
      spend<decltype(wider(chance, chance))>(5 + cost::exponential + cost::division);
      const double sign = 1 - 2 * outcome;
      using V = decltype(raw(chance));
      const V against = sign * raw(chance);
      const V small = exp_of_minus_abs(against);
      out.term(-larger(against, V(0.0)),
               -sign * select(against > V(0.0), V(1.0), small) / (1.0 + small), chance);
      out.less_log1p(small);
    } else {
      out.add(valid_if(chance >= 0.0 && chance <= 1.0,
                       log((1 - outcome) + (2 * outcome - 1) * chance)));
    }
  }
};

// Whether a run may sample such a parameter as it is, where the data pin it down.
template <class Of>
inline constexpr bool can_be_centered =
    is_same<Of, Normal<false>> || is_same<Of, Student<false>> || is_same<Of, LogNormal>;

}  // namespace tercet::model::family
