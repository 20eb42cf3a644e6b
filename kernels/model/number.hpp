// The number type of a user's model: a double or a SIMD batch, with or without derivatives.
//
// Every operation is stated once, as a value and its slopes, through chain(). The track decides
// what becomes of the slopes: nothing, tangents carried forward, or a node on a tape.
#pragma once

#include "kernels/model/cost.hpp"
#include "kernels/model/tape.hpp"
#include "kernels/portable.hpp"

namespace tercet::model {

template <class A, class B>
inline constexpr bool is_same = false;
template <class A>
inline constexpr bool is_same<A, A> = true;

// A track that derives from it carries no derivatives either.
struct Untracked {};

template <class V, int N>
struct Forward {
  V tangents[N];

  TERCET_HD Forward() {
    for (V& tangent : tangents) tangent = V(0.0);
  }

#ifndef __CUDACC__
  // GCC copies a whole array of lanes in pieces of 128 bits, and the next full load of one stalls.
  Forward(const Forward& other) { *this = other; }
  // NOLINTNEXTLINE(bugprone-unhandled-self-assignment): each element is copied on its own.
  Forward& operator=(const Forward& other) {
#pragma GCC unroll 16
    for (int k = 0; k < N; ++k) {
      if constexpr (requires { tangents[k].data; }) {
        tangents[k].data = other.tangents[k].data;
      } else {
        tangents[k] = other.tangents[k];
      }
    }
    return *this;
  }
#endif

  TERCET_HD static Forward along(int axis) {
    Forward result;
    for (int k = 0; k < N; ++k) result.tangents[k] = V(k == axis ? 1.0 : 0.0);
    return result;
  }

  TERCET_HD static Forward of(const V& slope, const Forward& a) {
    Forward result;
    for (int k = 0; k < N; ++k) result.tangents[k] = slope * a.tangents[k];
    return result;
  }

  TERCET_HD static Forward of(const V& by_a, const Forward& a, const V& by_b, const Forward& b) {
    Forward result;
    for (int k = 0; k < N; ++k) result.tangents[k] = by_a * a.tangents[k] + by_b * b.tangents[k];
    return result;
  }

  template <class Bits>
  TERCET_HD static Forward choose(const Bits& bits, const Forward& a, const Forward& b) {
    Forward result;
    for (int k = 0; k < N; ++k) result.tangents[k] = select(bits, a.tangents[k], b.tangents[k]);
    return result;
  }
};

template <class V>
struct Reverse {
  Tape<V>* tape = nullptr;  // Null for a constant.
  int node = 0;

  TERCET_HD static Reverse of(const V& slope, const Reverse& a) { return of(slope, a, slope, {}); }

  TERCET_HD static Reverse of(const V& by_a, const Reverse& a, const V& by_b, const Reverse& b) {
    Tape<V>* tape = a.tape != nullptr ? a.tape : b.tape;
    if (tape == nullptr) return {};
    return {tape, tape->record(by_a, a.node, by_b, b.node)};
  }

  template <class Bits>
  TERCET_HD static Reverse choose(const Bits& bits, const Reverse& a, const Reverse& b) {
    return of(select(bits, V(1.0), V(0.0)), a, select(bits, V(0.0), V(1.0)), b);
  }
};

template <class V, class Tracking>
struct Number;

template <class A>
inline constexpr bool is_tracked = false;
template <class V, class Track>
inline constexpr bool is_tracked<Number<V, Track>> = !__is_base_of(Untracked, Track);

template <class V, class Tracking>
struct Number {
  using Value = V;
  using Track = Tracking;

  V value;
  [[no_unique_address]] Track track;

  TERCET_HD Number(double constant = 0) : value(constant), track() {}
  TERCET_HD Number(const V& value, const Track& track) : value(value), track(track) {}

  // v[i] is a copy, unless v is an array, so assigning to it would do nothing.
  Number(const Number&) = default;
  Number& operator=(const Number&) & = default;

  template <class Other>
  requires(is_same<Other, Untracked> && !is_same<Track, Untracked>) TERCET_HD
      Number(const Number<V, Other>& plain)
      : value(plain.value), track() {}

  // So that a model which calls an outside library still runs, one point at a time.
  TERCET_HD operator double() const requires(is_same<V, double> && !is_tracked<Number>) {
    return value;
  }

  // "auto total = 0" is an int, which would truncate whatever it is given.
  operator int() const = delete;
};

template <class A>
inline constexpr bool is_number = false;
template <class V, class Track>
inline constexpr bool is_number<Number<V, Track>> = true;

// A double or an integer.
template <class A>
concept Constant = !__is_class(A) && requires(A a) {
  static_cast<double>(a);
};

template <class A>
concept Scalar = is_number<A> || Constant<A>;

template <class A, class B>
concept NumberPair = Scalar<A> && Scalar<B> &&(is_number<A> || is_number<B>);

template <Scalar A>
TERCET_HD auto raw(const A& a) {
  if constexpr (is_number<A>) {
    return a.value;
  } else {
    return static_cast<double>(a);
  }
}

// The type that can hold both.
template <class A, class B>
TERCET_HD auto wider(const A& a, const B& b) {
  if constexpr (is_tracked<A> || (is_number<A> && !is_tracked<B>)) {
    return a;
  } else if constexpr (is_number<B>) {
    return b;
  } else {
    return 0.0;
  }
}

// A function's result, from its value and its slope with respect to each argument.
template <class Value, class Slope, Scalar A>
TERCET_HD auto chain(const Value& value, [[maybe_unused]] const Slope& slope,
                     [[maybe_unused]] const A& a) {
  if constexpr (is_tracked<A>) {
    using V = typename A::Value;
    return A(V(value), A::Track::of(V(slope), a.track));
  } else if constexpr (is_number<A>) {
    if constexpr (Counted<A>) spend<A>(1 + cost::slope);
    return A(typename A::Value(value), {});
  } else {
    return value;
  }
}

template <class Value, class ByA, Scalar A, class ByB, Scalar B>
TERCET_HD auto chain(const Value& value, const ByA& by_a, const A& a, const ByB& by_b, const B& b) {
  if constexpr (is_tracked<A> && is_tracked<B>) {
    using V = typename A::Value;
    return A(V(value), A::Track::of(V(by_a), a.track, V(by_b), b.track));
  } else if constexpr (is_same<decltype(wider(a, b)), A>) {
    if constexpr (Counted<B>) spend<B>(cost::slope);
    return chain(value, by_a, a);
  } else {
    return chain(value, by_b, b);
  }
}

template <class Value, class ByA, Scalar A, class ByB, Scalar B, class ByC, Scalar C, class... Rest>
TERCET_HD auto chain(const Value& value, const ByA& by_a, const A& a, const ByB& by_b, const B& b,
                     const ByC& by_c, const C& c, const Rest&... rest) {
  if constexpr (is_number<A> || is_number<B>) {
    return chain(value, 1.0, chain(value, by_a, a, by_b, b), by_c, c, rest...);
  } else {
    return chain(value, by_c, c, rest...);
  }
}

// The same value without derivatives, as for the steps of a solver.
template <Scalar A>
TERCET_HD auto plain(const A& a) {
  if constexpr (is_tracked<A>) {
    return Number<typename A::Value, Untracked>(a.value, {});
  } else if constexpr (is_number<A>) {
    return a;
  } else {
    return raw(a);
  }
}

template <class A, class B>
requires NumberPair<A, B> TERCET_HD auto operator+(const A& a, const B& b) {
  if constexpr (is_tracked<A> && !is_tracked<B>) {
    return A(a.value + raw(b), a.track);
  } else if constexpr (is_tracked<B> && !is_tracked<A>) {
    return b + a;
  } else {
    return chain(raw(a) + raw(b), 1.0, a, 1.0, b);
  }
}

template <class V, class Track>
TERCET_HD auto operator-(const Number<V, Track>& a) {
  return chain(-a.value, -1.0, a);
}

template <class A, class B>
requires NumberPair<A, B> TERCET_HD auto operator-(const A& a, const B& b) {
  if constexpr (is_tracked<A> && !is_tracked<B>) {
    return A(a.value - raw(b), a.track);
  } else {
    return chain(raw(a) - raw(b), 1.0, a, -1.0, b);
  }
}

template <class A, class B>
requires NumberPair<A, B> TERCET_HD auto operator*(const A& a, const B& b) {
  return chain(raw(a) * raw(b), raw(b), a, raw(a), b);
}

template <class A, class B>
requires NumberPair<A, B> TERCET_HD auto operator/(const A& a, const B& b) {
  if constexpr (Counted<A> || Counted<B>) spend<decltype(wider(a, b))>(cost::division);
  const auto quotient = raw(a) / raw(b);
  const auto inverse = 1.0 / raw(b);
  return chain(quotient, inverse, a, -quotient * inverse, b);
}

// A comparison in SIMD lanes. It has no truth value, since the lanes differ: use select().
template <class V>
struct Mask {
  decltype(V() < V()) bits;

  TERCET_HD Mask(bool same_in_all) : bits(same_in_all) {}
  TERCET_HD Mask(const decltype(bits)& bits) : bits(bits) {}
  TERCET_HD friend Mask operator&&(const Mask& a, const Mask& b) { return a.bits && b.bits; }
  TERCET_HD friend Mask operator||(const Mask& a, const Mask& b) { return a.bits || b.bits; }
  TERCET_HD friend Mask operator!(const Mask& a) { return !a.bits; }
};

#define TERCET_COMPARISON(op)                                                    \
  template <class A, class B>                                                    \
  requires NumberPair<A, B> TERCET_HD auto operator op(const A& a, const B& b) { \
    using V = decltype(raw(a) + raw(b));                                         \
    if constexpr (is_same<V, double>) {                                          \
      return raw(a) op raw(b);                                                   \
    } else {                                                                     \
      return Mask<V>(V(raw(a)) op V(raw(b)));                                    \
    }                                                                            \
  }
TERCET_COMPARISON(<)
TERCET_COMPARISON(<=)
TERCET_COMPARISON(>)
TERCET_COMPARISON(>=)
TERCET_COMPARISON(==)
TERCET_COMPARISON(!=)
#undef TERCET_COMPARISON

#define TERCET_ASSIGNMENT(assign, op)                                            \
  template <class V, class Track, Scalar B>                                      \
  TERCET_HD Number<V, Track>& operator assign(Number<V, Track>& a, const B& b) { \
    return a = a op b;                                                           \
  }                                                                              \
  template <class V, class Track>                                                \
  void operator assign(int& total, const Number<V, Track>& b) = delete;
TERCET_ASSIGNMENT(+=, +)
TERCET_ASSIGNMENT(-=, -)
TERCET_ASSIGNMENT(*=, *)
TERCET_ASSIGNMENT(/=, /)
#undef TERCET_ASSIGNMENT

using tercet::select;

template <class A, class B>
requires NumberPair<A, B> TERCET_HD auto select(bool condition, const A& if_true,
                                                const B& if_false) {
  using Result = decltype(wider(if_true, if_false));
  return condition ? Result(if_true) : Result(if_false);
}

template <class V, Scalar A, Scalar B>
TERCET_HD auto select(const Mask<V>& condition, const A& if_true, const B& if_false) {
  using Result = decltype(wider(wider(if_true, if_false), Number<V, Untracked>()));
  const Result a(if_true);
  const Result b(if_false);
  if constexpr (is_tracked<Result>) {
    return Result(select(condition.bits, a.value, b.value),
                  Result::Track::choose(condition.bits, a.track, b.track));
  } else {
    return Result(select(condition.bits, a.value, b.value), {});
  }
}

}  // namespace tercet::model
