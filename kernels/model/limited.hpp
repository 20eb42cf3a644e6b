// Truncation and censoring of any distribution of one number.
#pragma once

#include "kernels/model/univariate.hpp"

namespace tercet::model {
namespace family {

template <class Inner, Operand Low, Operand High>
struct Truncated {
  using IsUnivariate = void;
  Inner inner;
  Low lower;
  High upper;

  static constexpr bool is_whole = Inner::is_whole;
  static constexpr bool is_vector = Inner::is_vector || Vector<Low> || Vector<High>;
  static constexpr bool has_vector_normalizer = is_vector || Inner::has_vector_normalizer;
  static constexpr bool is_dependent = Inner::is_dependent || is_number<Low> || is_number<High>;

  TERCET_HD int size(int line) const {
    return merged_size(line, inner.size(line), common_size(line, lower, upper));
  }

  TERCET_HD auto at(int i) const { return of(inner.at(i), element(lower, i), element(upper, i)); }

  template <class X>
  TERCET_HD auto normalizer(const X& x, int i) const {
    return inner.normalizer(x, i) - at(i).log_mass();
  }

  template <class Out, class X>
  TERCET_HD void kernel(Out& out, const X& x, int i) const {
    inner.kernel(out, x, i);
    const auto value = element(x, i);
    out.add(select(value < element(lower, i) || value > element(upper, i), -inf, 0.0));
  }

  TERCET_HD auto number() const { return wider(inner.number(), wider(lower, upper)); }

  TERCET_HD auto low() const {
    return maximum(inner.low(), just_below<Inner>(lower) + (is_whole ? 1.0 : 0.0));
  }

  TERCET_HD auto high() const {
    if constexpr (is_whole) {
      return minimum(inner.high(), floor(upper));
    } else {
      return minimum(inner.high(), upper);
    }
  }

  template <bool above, class X>
  TERCET_HD auto inner_log_tail(const X& x) const {
    if constexpr (above) {
      return log_between(inner, x + (is_whole ? 1.0 : 0.0), upper) - log_mass();
    } else {
      return log_between(inner, lower, x) - log_mass();
    }
  }

  TERCET_HD auto without_slopes() const {
    return of(inner.without_slopes(), plain(lower), plain(upper));
  }

  // Where no mass is left the density is 0, which +inf here gives.
  TERCET_HD auto log_mass() const {
    if constexpr (Constant<Low> && Constant<High>)
      require(lower <= upper, "the bounds of truncated() are not in order", 0);
    const auto mass = log_between(inner, lower, upper);
    return select(mass == -inf || lower > upper, infinity(), mass);
  }

 private:
  template <class Other, class From, class To>
  TERCET_HD static Truncated<Other, From, To> of(const Other& other, const From& from,
                                                 const To& to) {
    return {other, from, to};
  }
};

enum class Censoring { at_limits, left_if_flagged, right_if_flagged };

// `first` and `second` are the limits, or `first` is the flag.
template <Censoring censoring, class Inner, Operand First, Operand Second>
struct Censored {
  using IsUnivariate = void;
  Inner inner;
  First first;
  Second second;

  static constexpr bool is_censored = true;
  static constexpr bool is_vector = Inner::is_vector || Vector<First> || Vector<Second>;
  static constexpr bool has_vector_normalizer = false;

  TERCET_HD int size(int line) const {
    return merged_size(line, inner.size(line), common_size(line, first, second));
  }

  TERCET_HD auto at(int i) const {
    return Censored<censoring, decltype(inner.at(i)), decltype(element(first, i)),
                    decltype(element(second, i))>{inner.at(i), element(first, i),
                                                  element(second, i)};
  }

  template <class X>
  TERCET_HD static double normalizer(const X& /*x*/, int /*i*/) {
    return 0;
  }

  template <class Out, class X>
  TERCET_HD void kernel(Out& out, const X& x, int i) const {
    static_assert(Constant<decltype(element(x, i) + element(first, i) + element(second, i))>,
                  "censored values, and their limits or flags, must be data. Otherwise add "
                  "log_cdf() or log_ccdf() yourself");
    const auto one = inner.at(i);
    const double value = element(x, i);
    const double mark = element(first, i);
    constexpr bool has_limits = censoring == Censoring::at_limits;
    require(!has_limits || mark < element(second, i), "the limits of censored() are not in order",
            0);
    require(has_limits || mark == 0 || mark == 1, "a flag of censoring is neither 0 nor 1", 0);
    if constexpr (censoring != Censoring::right_if_flagged) {
      if (has_limits ? value <= mark : mark == 1)
        return out.add(log_tail<false>(one, has_limits ? mark : value));
    }
    if constexpr (censoring != Censoring::left_if_flagged) {
      const double limit = has_limits ? element(second, i) : value;
      if (has_limits ? value >= limit : mark == 1)
        return out.add(log_tail<true>(one, just_below<Inner>(limit)));
    }
    score(out, value, one, 0);
  }

  TERCET_HD auto number() const { return inner.number(); }
};

template <Censoring censoring, class Inner, class First, class Second>
TERCET_HD auto censor(const Inner& inner, const First& first, const Second& second) {
  return Censored<censoring, Inner, decltype(hold(first)), decltype(hold(second))>{
      inner, hold(first), hold(second)};
}

}  // namespace family

// The part from low to high, both included, scaled up to a whole distribution.
template <family::Univariate Inner, Operand Low, Operand High>
TERCET_HD auto truncated(const Inner& inner, const Low& low, const High& high) {
  return family::Truncated<Inner, decltype(hold(low)), decltype(hold(high))>{inner, hold(low),
                                                                             hold(high)};
}

// A value at or beyond a limit says only that the true one is so too.
template <family::Univariate Inner, Operand Low, Operand High>
TERCET_HD auto censored(const Inner& inner, const Low& low, const High& high) {
  return family::censor<family::Censoring::at_limits>(inner, low, high);
}

// Where the flag is 1, the true value is at most the given one.
template <family::Univariate Inner, Operand Flag>
TERCET_HD auto left_censored(const Inner& inner, const Flag& flag) {
  return family::censor<family::Censoring::left_if_flagged>(inner, flag, 0.0);
}

// Where the flag is 1, the true value is at least the given one.
template <family::Univariate Inner, Operand Flag>
TERCET_HD auto right_censored(const Inner& inner, const Flag& flag) {
  return family::censor<family::Censoring::right_if_flagged>(inner, flag, 0.0);
}

}  // namespace tercet::model
