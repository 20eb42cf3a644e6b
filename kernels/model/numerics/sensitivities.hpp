// Derivatives of an adaptive method, whose number of steps depends on the point.
//
// A GPU's tape has a fixed length, so those steps cannot be recorded. They carry tangents forward
// instead, by each number among the method's arguments, and only the results go on the tape. That
// is why the user's function gets its parameters as arguments, and may capture nothing.
#pragma once

#include "kernels/model/functions.hpp"

namespace tercet::model {

// An error is allowed if it is below absolute + relative |value|.
struct Tolerance {
  double relative = 1e-6;
  double absolute = 1e-12;
  int most_steps = 20'000;
  double longest_step = inf;  // Of an ODE.
};

namespace numerics {

TERCET_HD void require_valid(const Tolerance& limits) {
  require(limits.relative >= 0 && limits.absolute >= 0 && limits.relative + limits.absolute > 0 &&
              limits.most_steps > 0 && limits.longest_step > 0,
          "a Tolerance must be positive", 0);
}

TERCET_HD bool in_all_lanes(bool condition) { return condition; }

template <class V>
TERCET_HD bool in_all_lanes(const Mask<V>& condition) {
  return all_lanes(condition.bits);
}

template <class A>
concept TrackedVector = Vector<A> && requires(const A& a) {
  requires is_tracked<decltype(element(a, 0))>;
};

template <class A>
TERCET_HD int inputs_in([[maybe_unused]] const A& a) {
  if constexpr (TrackedVector<A>) {
    return a.size();
  } else {
    return is_tracked<A> ? 1 : 0;
  }
}

// The argument, with tangents along the axes from `axis` on.
template <class Dual, class A>
TERCET_HD auto seeded(const A& a, [[maybe_unused]] int axis) {
  if constexpr (TrackedVector<A>) {
    return lazy(a.size(),
                [a = hold(a), axis](int i) { return seeded<Dual>(element(a, i), axis + i); });
  } else if constexpr (is_tracked<A>) {
    return Dual(a.value, Dual::Track::along(axis));
  } else {
    return hold(a);
  }
}

template <class Dual, class Use>
TERCET_HD void use_seeded(int /*axis*/, const Use& use) {
  use();
}

template <class Dual, class Use, class A, class... Rest>
TERCET_HD void use_seeded(int axis, const Use& use, const A& a, const Rest&... rest) {
  const auto own = seeded<Dual>(a, axis);
  use_seeded<Dual>(
      axis + inputs_in(a), [&](const auto&... others) { use(own, others...); }, rest...);
}

// Makes `result` depend on the argument as the tangents from `axis` on say. Returns the next axis.
template <class Real, class V, int width, class A>
TERCET_HD int pass_slopes(Real& result, const Forward<V, width>& track, int axis, const A& a) {
  if constexpr (TrackedVector<A> || is_tracked<A>) {
    for (int k = axis > 0 ? axis : 0; k < width && k < axis + inputs_in(a); ++k)
      result = chain(result.value, 1.0, result, track.tangents[k], element(a, k - axis));
  }
  return axis + inputs_in(a);
}

// An expression of parameters would go on the tape again at each step.
template <class A>
concept Recomputed = Vector<A> && requires(const A& a) {
  requires is_number<decltype(element(a, 0))>;
  requires !requires { a.items; }
  &&!requires { a.tracks; };
};

// How many tangents to carry for `known` numbers and these arguments. A vector is taken to hold 4.
template <class... Arguments>
TERCET_HD constexpr int width_for(int known) {
  static_assert(!(Recomputed<Arguments> || ...),
                "give solve_ode() or integrate() a vector expression as m.store(expression)");
  const int wanted = (known + ... + (TrackedVector<Arguments> ? 4 : is_tracked<Arguments> ? 1 : 0));
  return wanted < 12 ? wanted : 12;
}

// Calls solve(zero, keep, arguments...), which must compute in the type of `zero` and hand each of
// its results to keep(place, result). The places start as constants. The tangents are `width` at a
// time, so with more numbers among the arguments `solve` runs several times.
template <class Real, int width, class Solve, class... Arguments>
TERCET_HD void differentiate(const Solve& solve, const Arguments&... arguments) {
  using V = typename Real::Value;
  if constexpr (is_same<typename Real::Track, Reverse<V>>) {
    using Dual = Number<V, Forward<V, width>>;
    const int inputs = (0 + ... + inputs_in(arguments));
    for (int first = 0; first == 0 || first < inputs; first += width) {
      const auto keep = [&](Real& place, const Dual& found) {
        place.value = found.value;
        int axis = -first;
        ((axis = pass_slopes(place, found.track, axis, arguments)), ...);
      };
      use_seeded<Dual>(
          -first, [&](const auto&... own) { solve(Dual(), keep, own...); }, arguments...);
    }
  } else {
    const auto keep = [](Real& place, const Real& found) { place = found; };
    solve(Real(), keep, arguments...);
  }
}

}  // namespace numerics
}  // namespace tercet::model
