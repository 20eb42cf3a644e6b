// What can be asked of any distribution of one number: its density and its tails.
//
// Such a distribution stands for a vector of them if an argument is a vector. It has:
//   is_vector, size(line), at(i)      whether it does, its size or -1, and its elements;
//   kernel(out, x, i)                 as in families.hpp, for element i of both;
//   normalizer(x, i)                  the rest, the same for all unless has_vector_normalizer.
// One element also has:
//   is_whole, is_dependent            whether it is of whole numbers, and depends on parameters;
//   number()                          of the type that can hold each argument;
//   low(), high()                     the ends of its support;
//   inner_log_tail<above>(x)          as log_tail() below, between those;
//   without_slopes()                  itself, with plain() arguments.
// Its arguments stay public.
#pragma once

#include "kernels/model/counts.hpp"

namespace tercet::model {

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
  template <class V>
  TERCET_HD void less_log(const V& x) {
    term(-quick_log(x), 0.0, total);
  }
};

namespace family {

template <class Of>
concept Univariate = requires {
  typename Of::IsUnivariate;
};

// A size of -1 fits any other.
TERCET_HD int merged_size(int line, int one, int other) {
  require(one < 0 || other < 0 || one == other, "two vectors differ in size", line);
  return one < 0 ? other : one;
}

template <class Out, class X, class Of>
TERCET_HD void score(Out& out, const X& x, const Of& of, int i) {
  of.kernel(out, x, i);
  if constexpr (requires { of.add_normalizer(out, x, i); }) {
    of.add_normalizer(out, x, i);
  } else {
    out.add(of.normalizer(x, i));
  }
}

// function(distribution, numbers...), which is a vector if any of them is.
template <class Function, class Of, class... X>
TERCET_HD auto by_element(const Function& function, const Of& of, const X&... x) {
  if constexpr ((Vector<X> || ...) || Of::is_vector) {
    const auto keep = [&](const auto&... held) {
      return [function, of, held...](int i) { return function(of.at(i), element(held, i)...); };
    };
    return lazy(merged_size(0, common_size(0, x...), of.size(0)), keep(hold(x)...));
  } else {
    return function(of.at(0), element(x, 0)...);
  }
}

// The log of the chance to be at most x, or to be above it. Censoring and truncation call this many
// times over, so inline it would be slow to compile.
template <bool above, class Of, Scalar X>
TERCET_OUT_OF_LINE TERCET_FLATTEN auto log_tail(const Of& of, const X& x) {
  const auto at = [&] {
    if constexpr (Of::is_whole) {
      return floor(plain(x));
    } else {
      return x;
    }
  }();
  using Result = decltype(wider(at, of.number()));
  const auto is_before = Of::is_whole ? at < of.low() : at <= of.low();
  const auto is_beyond = at >= of.high();
  const auto at_ends = select(is_beyond, above ? -inf : 0.0, above ? 0.0 : -inf);
  if constexpr (Constant<decltype(at - of.low() - of.high())>) {
    return is_before || is_beyond ? Result(at_ends) : Result(of.template inner_log_tail<above>(at));
  } else {
    return Result(select(is_before || is_beyond, at_ends, of.template inner_log_tail<above>(at)));
  }
}

// What x must exceed in order to be at least `bound`.
template <class Of, Scalar X>
TERCET_HD auto just_below(const X& bound) {
  if constexpr (Of::is_whole) {
    return -floor(-bound) - 1.0;
  } else {
    return bound;
  }
}

// The log of the chance to lie from low to high, both included.
template <class Of, Scalar Low, Scalar High>
TERCET_OUT_OF_LINE TERCET_FLATTEN auto log_between(const Of& of, const Low& low, const High& high) {
  using Result = decltype(wider(wider(low, high), of.number()));
  const auto start = just_below<Of>(low);
  if constexpr (Constant<Low>) {
    if (low == -inf) return Result(log_tail<false>(of, high));
  }
  if constexpr (Constant<High>) {
    if (high == inf) return Result(log_tail<true>(of, start));
  }
  // The difference of the smaller tails keeps its digits.
  const auto below_start = log_tail<false>(of, start);
  const auto is_upper = below_start > -log(2.0);
  const auto outer = select(is_upper, log_tail<true>(of, start), log_tail<false>(of, high));
  const auto inner = select(is_upper, log_tail<true>(of, high), below_start);
  return Result(outer + log1m_exp(inner - outer));
}

}  // namespace family

// For mixtures and the like. Of a vector, each of these is a vector.
template <family::Univariate Of, Operand X>
TERCET_HD auto log_density(const Of& of, const X& x) {
  const auto of_one = [](const auto& one, const auto& at) {
    Summand<decltype(wider(at, one.number()))> out;
    family::score(out, at, one, 0);
    return out.total;
  };
  return family::by_element(of_one, of, x);
}

// The log of the chance to be at most x.
template <family::Univariate Of, Operand X>
TERCET_HD auto log_cdf(const Of& of, const X& x) {
  return family::by_element(
      [](const auto& one, const auto& at) { return family::log_tail<false>(one, at); }, of, x);
}

// The log of the chance to be above x.
template <family::Univariate Of, Operand X>
TERCET_HD auto log_ccdf(const Of& of, const X& x) {
  return family::by_element(
      [](const auto& one, const auto& at) { return family::log_tail<true>(one, at); }, of, x);
}

// The log of the chance to lie from low to high, both included.
template <family::Univariate Of, Operand Low, Operand High>
TERCET_HD auto log_chance(const Of& of, const Low& low, const High& high) {
  const auto of_one = [](const auto& one, const auto& from, const auto& to) {
    return family::log_between(one, from, to);
  };
  return family::by_element(of_one, of, low, high);
}

}  // namespace tercet::model
