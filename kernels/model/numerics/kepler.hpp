// Kepler's equation, M = E - e sin E, and radial velocities. They are NaN unless 0 <= e <= 1.
#pragma once

#include "kernels/model/functions.hpp"

namespace tercet::model {
namespace numerics {

using tercet::sincos_turns;

// E, for |M| <= pi and numbers without derivatives. It takes a fixed number of steps, so that all
// SIMD lanes do the same work.
template <class P>
TERCET_HD P solve_kepler(const P& mean_anomaly, const P& e) {
  // With the sine cut after its cubic term, either term alone gives an E that is too large.
  const P target = fabs(mean_anomaly);
  P anomaly = minimum(target / (1.0 - e), exp(log(6.0 * target / maximum(e, 1e-3)) * (1.0 / 3)));
  anomaly = minimum(maximum(anomaly, target), minimum(target + e, pi));
  for (int step = 0; step < 3; ++step) {  // Each has fourth order (Danby and Burkardt 1983).
    const SineCosine<P> wave = sincos_turns(anomaly * (1 / two_pi));
    const P e_sin = e * wave.sine;
    const P e_cos = e * wave.cosine;
    const P miss = anomaly - e_sin - target;
    P change = miss / (1.0 - e_cos);
    change = miss / (1.0 - e_cos - 0.5 * change * e_sin);
    anomaly -= miss / (1.0 - e_cos - change * (0.5 * e_sin - change * e_cos * (1.0 / 6)));
  }
  return select(e >= 0.0 && e <= 1.0, select(mean_anomaly < 0.0, -anomaly, anomaly), inf - inf);
}

// The derivatives follow from the equation itself.
template <class T>
TERCET_HD T eccentric_anomaly_of(const T& mean_anomaly, const T& e) {
  const auto whole = two_pi * rint(plain(mean_anomaly) * (1 / two_pi));
  const auto anomaly = solve_kepler(plain(mean_anomaly) - whole, plain(e));
  const auto wave = sincos_turns(anomaly * (1 / two_pi));
  const auto speed = 1.0 / (1.0 - plain(e) * wave.cosine);
  return chain(raw(anomaly + whole), raw(speed), mean_anomaly, raw(speed * wave.sine), e);
}

// In the form of Broucke and Cefola (1973), which has no jump at apoastron.
template <class T>
TERCET_HD T true_anomaly_of(const T& mean_anomaly, const T& e) {
  const T anomaly = eccentric_anomaly_of(mean_anomaly, e);
  const SineCosine<T> wave = sincos_turns(anomaly * (1 / two_pi));
  return anomaly + 2.0 * atan(e * wave.sine / (1.0 + sqrt(1.0 - e * e) - e * wave.cosine));
}

// The velocity is (along cos E - across sin E) / (1 - e cos E).
template <class T>
struct Orbit {
  T frequency;
  T phase;  // In turns, at time 0.
  T e;
  T along;
  T across;

  TERCET_HD static Orbit of(const T& period, const T& k, const T& e, const T& omega,
                            const T& mean_anomaly) {
    const SineCosine<T> wave = sincos_turns(omega * (1 / two_pi));
    const T squared = 1.0 - e * e;
    return {1.0 / period, mean_anomaly * (1 / two_pi), e, k * wave.cosine * squared,
            k * wave.sine * sqrt(squared)};
  }

  template <class Time>
  TERCET_HD T velocity(const Time& time) const {
    const T turns = phase + frequency * time;
    const auto anomaly = solve_kepler(two_pi * (plain(turns) - rint(plain(turns))), plain(e));
    const auto [sine, cosine] = sincos_turns(anomaly * (1 / two_pi));
    const auto speed = 1.0 / (1.0 - plain(e) * cosine);
    const auto v = (plain(along) * cosine - plain(across) * sine) * speed;
    const auto by_mean_anomaly =
        -((plain(along) + v * plain(e)) * sine + plain(across) * cosine) * speed * speed;
    return chain(raw(v), raw(two_pi * by_mean_anomaly), turns,
                 raw(by_mean_anomaly * sine + v * cosine * speed), e, raw(cosine * speed), along,
                 raw(-sine * speed), across);
  }
};

// A circular orbit needs no solver: its velocity is along cos(2 pi turns), with omega in the phase.
template <class Real>
struct Planets {
  const Real* items;
  int count;
  bool are_circular;

  static constexpr int stride = 5;

  template <Scalar Time>
  TERCET_HD Real operator()(const Time& time) const {
    Real total = velocity(items, time);
    TERCET_UNROLL_SIZED
    for (int n = 1; n < count; ++n) total += velocity(items + stride * n, time);
    return total;
  }

  template <Vector Times>
  TERCET_HD auto operator()(const Times& times) const {
    return lazy(times.size(),
                [*this, times = hold(times)](int i) { return (*this)(element(times, i)); });
  }

 private:
  template <class Time>
  TERCET_HD Real velocity(const Real* own, const Time& time) const {
    const Orbit<Real> orbit = {own[0], own[1], own[2], own[3], own[4]};
    return are_circular ? on_circle(orbit, time) : orbit.velocity(time);
  }

  template <class Time>
  TERCET_HD static Real on_circle(const Orbit<Real>& orbit, const Time& time) {
    const auto [sine, cosine] =
        sincos_turns(plain(orbit.phase) + plain(orbit.frequency) * plain(time));
    const auto slope = raw(-two_pi * plain(orbit.along) * sine);
    return chain(raw(orbit.along) * raw(cosine), slope, orbit.phase, slope * raw(time),
                 orbit.frequency, raw(cosine), orbit.along, slope * raw(orbit.frequency), time);
  }
};

}  // namespace numerics

template <Scalar A, Scalar B>
TERCET_HD auto eccentric_anomaly(const A& mean_anomaly, const B& e) {
  return numerics::eccentric_anomaly_of<decltype(wider(mean_anomaly, e))>(mean_anomaly, e);
}

template <Scalar A, Scalar B>
TERCET_HD auto true_anomaly(const A& mean_anomaly, const B& e) {
  return numerics::true_anomaly_of<decltype(wider(mean_anomaly, e))>(mean_anomaly, e);
}

// The function of time k (cos(true anomaly + omega) + e cos omega). The mean anomaly is that at
// time 0. Vectors have an element for each planet, and their velocities are summed.
template <class Context, Operand Period, Operand K, Operand E, Operand Omega, Operand Anomaly>
TERCET_HD auto radial_velocity(Context& m, const Period& period, const K& k, const E& e,
                               const Omega& omega, const Anomaly& mean_anomaly,
                               int line = TERCET_CALLING_LINE) {
  using Real = typename Context::Real;
  using Planets = numerics::Planets<Real>;
  const int size = common_size(line, period, k, e, omega, mean_anomaly);
  const int count = size < 0 ? 1 : size;
  bool are_circular = false;
  if constexpr (Constant<E>) are_circular = e == 0;
  // Without planets, a first orbit of zeros gives no velocity.
  const auto items = m.array(Planets::stride * (count > 0 ? count : 1));
  TERCET_UNROLL_SIZED
  for (int n = 0; n < count && items.size() > 0; ++n) {
    const Real shift = are_circular ? Real(element(omega, n)) : Real(0.0);
    const auto orbit = numerics::Orbit<Real>::of(element(period, n), element(k, n), element(e, n),
                                                 are_circular ? Real(0.0) : Real(element(omega, n)),
                                                 element(mean_anomaly, n) + shift);
    Real* own = items.items + Planets::stride * n;
    own[0] = orbit.frequency;
    own[1] = orbit.phase;
    own[2] = orbit.e;
    own[3] = orbit.along;
    own[4] = orbit.across;
  }
  return Planets{items.items, count, are_circular};
}

}  // namespace tercet::model
