// Kepler's equation, M = E - e sin E, and radial velocities. They are NaN unless 0 <= e <= 1.
#pragma once

#include "kernels/model/functions.hpp"

namespace tercet::model {
namespace numerics {

using tercet::sincos_turns;

template <class P>
struct Anomaly {
  P angle;
  P sine;
  P cosine;
};

// E, for |M| <= pi and numbers without derivatives. It has no loop, so all SIMD lanes do the same
// work: the root of Markley's (1995) cubic is within 5e-4, and one step of fifth order follows.
template <class P>
TERCET_HD Anomaly<P> solve_kepler(const P& mean_anomaly, const P& e) {
  const P target = fabs(mean_anomaly);
  const P gap = select(e >= 0.0 && e <= 1.0, 1.0 - e, inf - inf);
  const P alpha =
      3 * pi * pi / (pi * pi - 6) + (pi - target) * (1.6 * pi / (pi * pi - 6) / (1.0 + e));
  const P d = 3.0 * gap + alpha * e;
  const P q = 2.0 * gap * alpha * d - target * target;
  const P r = target * (3.0 * alpha * d * (d - gap) + target * target);
  const P w = exp(log(r + sqrt(q * q * q + r * r) + 1e-100) * (2.0 / 3));
  const P below = w * w + w * q + q * q;
  const P start = (2.0 * r * w + target * below) / (d * below);

  const SineCosine<P> wave = sincos_turns(start * (1 / two_pi));
  const P speed = 1.0 / (1.0 - e * wave.cosine + 1e-300);
  const P newton = (target - start + e * wave.sine) * speed;
  // The inverse of the series newton = x + a x^2 + b x^3 - a x^4 / 12.
  const P a = 0.5 * e * wave.sine * speed;
  const P b = e * wave.cosine * speed * (1.0 / 6);
  const P step =
      newton *
      (1.0 +
       newton * (newton * (2.0 * a * a - b + newton * a * (5.0 * (b - a * a) + 1.0 / 12)) - a));
  const P step_sine = step * (1.0 - step * step * (1.0 / 6));
  const P step_cosine = 1.0 - step * step * (0.5 - step * step * (1.0 / 24));
  const P sign = select(mean_anomaly < 0.0, P(-1.0), P(1.0));
  return {sign * (start + step), sign * (wave.sine * step_cosine + wave.cosine * step_sine),
          wave.cosine * step_cosine - wave.sine * step_sine};
}

// The derivatives follow from the equation itself.
template <class T>
TERCET_HD T eccentric_anomaly_of(const T& mean_anomaly, const T& e) {
  const auto whole = two_pi * rint(plain(mean_anomaly) * (1 / two_pi));
  const auto [angle, sine, cosine] = solve_kepler(plain(mean_anomaly) - whole, plain(e));
  const auto speed = 1.0 / (1.0 - plain(e) * cosine);
  return chain(raw(angle + whole), raw(speed), mean_anomaly, raw(speed * sine), e);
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
    const auto [angle, sine, cosine] =
        solve_kepler(two_pi * (plain(turns) - rint(plain(turns))), plain(e));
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
