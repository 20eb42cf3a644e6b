// The mathematics of the distributions of whole numbers, in the form of families.hpp. The x of a
// tail is whole. A count is data, or a whole-number parameter.
#pragma once

#include "kernels/model/families.hpp"

namespace tercet::model::family {

struct Whole {
  static constexpr bool is_whole = true;
};

template <class A>
TERCET_HD void require_count([[maybe_unused]] const A& count, [[maybe_unused]] const char* what) {
  if constexpr (Constant<A>) require(count >= 0 && count == rint(count), what, 0);
}

// It is infinite below 0, where a count has no chance. It has no slope, since a count has none.
template <class A>
TERCET_HD auto log_factorial(const A& count) {
  if constexpr (Constant<A>) {
    return count < 0 ? inf : count < 2 ? 0 : tercet::log_gamma(count + 1.0);
  } else {
    return select(count < 0.0, inf, ln_gamma(plain(count) + 1.0));
  }
}

template <bool of_log>
struct Poisson : Whole, Positive, Unnormalized {
  TERCET_HD static void kernel(auto& out, const auto& count, const auto& rate, auto /*b*/,
                               auto /*c*/, auto /*d*/) {
    require_count(count, "a Poisson count in the data is not a whole number from 0");
    const auto orders = log_factorial(count);
    if constexpr (of_log) {
      spend<decltype(wider(rate, rate))>(cost::exponential);
      const auto mean = quick_exp(raw(rate));
      out.term(raw(count) * raw(rate) - mean - raw(orders), raw(count) - mean, rate, 0.0,
               plain(count));
    } else {
      out.add(times_log(count, rate) - rate - orders);
    }
  }
  template <bool above>
  TERCET_HD static auto log_tail(const auto& count, const auto& rate, auto /*b*/, auto /*c*/,
                                 auto /*d*/) {
    return log_gamma_tail<!above>(of_log ? exp(rate) : rate, count + 1.0);
  }
};

// The chance of a success, or its log odds.
template <bool of_logit>
struct Trials : Whole, Positive {
  // ln(p^successes (1 - p)^failures).
  TERCET_HD static auto log_sequence(const auto& successes, const auto& failures,
                                     const auto& chance) {
    if constexpr (of_logit) {
      const auto rarer = select(chance > 0.0, failures * chance, -successes * chance);
      return -rarer - (successes + failures) * log1p_exp(select(chance > 0.0, -chance, chance));
    } else {
      return valid_if(
          chance >= 0.0 && chance <= 1.0,
          times_log(successes, chance) + select(failures == 0.0, 0.0, failures * log1p(-chance)));
    }
  }
};

template <bool of_logit>
struct Bernoulli : Trials<of_logit>, Unnormalized {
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
  TERCET_HD static void kernel(auto& out, const AnyNumber auto& outcome, const auto& chance,
                               auto /*b*/, auto /*c*/, auto /*d*/) {
    out.add(select(outcome == 0.0 || outcome == 1.0,
                   Trials<of_logit>::log_sequence(outcome, 1.0 - outcome, chance), -inf));
  }
  TERCET_HD static double high(auto /*b*/, auto /*c*/, auto /*d*/) { return 1; }
  template <bool above>
  TERCET_HD static auto log_tail(auto /*x*/, const auto& chance, auto /*b*/, auto /*c*/,
                                 auto /*d*/) {
    return Trials<of_logit>::log_sequence(above ? 1.0 : 0.0, above ? 0.0 : 1.0, chance);
  }
};

template <bool of_logit>
struct Binomial : Trials<of_logit> {
  TERCET_HD static auto high(const auto& trials, auto /*c*/, auto /*d*/) {
    require_count(trials,
                  "a number of trials is not a whole number from 0. Write Binomial(trials, p)");
    return trials;
  }
  TERCET_HD static void kernel(auto& out, const auto& count, const auto& chance, const auto& trials,
                               auto /*c*/, auto /*d*/) {
    out.add(select(count < 0.0 || count > trials, -inf,
                   Trials<of_logit>::log_sequence(count, trials - count, chance)));
  }
  // In the place of a normalizer. For data it is computed only once.
  TERCET_HD static auto log_ways(const auto& count, const auto& trials) {
    require_count(count, "a binomial count in the data is not a whole number from 0");
    [[maybe_unused]] const auto most = high(trials, 0, 0);
    if constexpr (Constant<decltype(trials - count)>)
      require(count <= most, "a binomial count in the data is more than its trials", 0);
    return log_factorial(maximum(trials, 0.0)) - log_factorial(count) -
           log_factorial(trials - count);
  }
  template <bool above>
  TERCET_HD static auto log_tail(const auto& count, const auto& chance, const auto& trials,
                                 auto /*c*/, auto /*d*/) {
    return log_beta_tail<!above>(of_logit ? chance : log(chance) - log1p(-chance), count + 1.0,
                                 plain(trials) - count);
  }
};

// The variance is mean + mean^2 / shape.
template <bool of_log>
struct NegativeBinomial : Whole, Positive {
  // From this shape on, the difference of two log gammas would lose digits.
  TERCET_HD static double large() { return 1000; }

  TERCET_HD static void kernel(auto& out, const auto& count, const auto& mean, const auto& shape,
                               auto /*c*/, auto /*d*/) {
    require_count(count, "a negative binomial count in the data is not a whole number from 0");
    const auto both = shape + count;
    // ln(Gamma(both) / Gamma(shape) / shape^count), with the normalizer or by Stirling's series.
    const auto rising =
        select(shape < large(), ln_gamma(both) - count * log(shape),
               (both - 0.5) * log1p(count / shape) - count - count / (12.0 * both * shape));
    out.add(select(count < 0.0, -inf, rising - log_factorial(count)));
    if constexpr (of_log) {
      out.add(count * mean - both * log1p_exp(mean - log(shape)));
    } else {
      out.add(times_log(count, mean) - both * log1p(mean / shape));
    }
  }
  TERCET_HD static auto normalizer(const auto& shape, auto /*c*/, auto /*d*/) {
    return select(shape < large(), -ln_gamma(shape), 0.0);
  }
  template <bool above>
  TERCET_HD static auto log_tail(const auto& count, const auto& mean, const auto& shape, auto /*c*/,
                                 auto /*d*/) {
    return log_beta_tail<above>(log(shape) - (of_log ? mean : log(mean)), shape, count + 1.0);
  }
};

struct DiscreteUniform : Whole, Bounded {
  TERCET_HD static void kernel(auto& out, const auto& x, auto /*a*/, const auto& low,
                               const auto& high, auto /*d*/) {
    out.add(select(x < low || x > high || x != floor(x), -inf, 0.0));
  }
  TERCET_HD static auto normalizer(const auto& low, const auto& high, auto /*d*/) {
    if constexpr (Constant<decltype(high - low)>) {
      require(low == rint(low) && high == rint(high) && low <= high && high - low < inf,
              "the ends of DiscreteUniform() must be whole numbers, in order", 0);
    }
    return -log(high - low + 1.0);
  }
  template <bool above>
  TERCET_HD static auto log_tail(const auto& x, auto /*a*/, const auto& low, const auto& high,
                                 auto d) {
    return log(select(above, high - x, x - low + 1.0)) + normalizer(low, high, d);
  }
};

}  // namespace tercet::model::family
