// The covariance functions of Gaussian processes, each a function of the distance d >= 0.
//
// Those that allow a likelihood in linear time have the form k(d) = h' A(d) g, where
// A(a + b) = A(a) A(b). They have:
//   most_states, states()   a bound on the length of g, and that length;
//   fill(g)                 sets g;
//   read(v)                 h' v;
//   step(d)                 a function that replaces v by A(d) v.
// T is double, a model's number, or a node of the graph.
#pragma once

#include "kernels/model/functions.hpp"

namespace tercet::model {
namespace numerics {

using tercet::sincos_turns;

template <class K>
concept Covariance = requires {
  typename K::IsCovariance;
};

template <class K>
concept HasStates = K::most_states >
0;

// NaN unless the scale is positive.
template <class T>
TERCET_HD T inverse_of(const T& scale) {
  return select(scale > 0.0, 1.0 / scale, inf - inf);
}

// The smoothness is n - 1/2. With u = sqrt(2 n - 1) d / length, A is e^-u times a triangle of the
// terms of e^u.
template <class T, int n>
struct Matern {
  using IsCovariance = void;
  static constexpr int most_states = n;
  T variance;
  T rate;

  struct Step {
    T terms[n];

    template <class U>
    TERCET_HD void operator()(U* v) const {
      for (int i = 0; i < n; ++i) {
        v[i] *= terms[0];
        for (int j = i + 1; j < n; ++j) v[i] += terms[j - i] * v[j];
      }
    }
  };

  TERCET_HD Matern(const T& sd, const T& length)
      : variance(sd * sd), rate(sqrt(2.0 * n - 1) * inverse_of(length)) {}

  TERCET_HD T operator()(double distance) const {
    const Step a = step(distance);
    T total = a.terms[0];
    for (int j = 1; j < n; ++j) total += share(j) * a.terms[j];
    return variance * total;
  }

  TERCET_HD static int states() { return n; }

  template <class U>
  TERCET_HD void fill(U* g) const {
    for (int j = 0; j < n; ++j) g[j] = share(j) * variance;
  }

  template <class U>
  TERCET_HD static U read(const U* v) {
    return v[0];
  }

  TERCET_HD Step step(double distance) const {
    const T u = rate * distance;
    Step a;
    a.terms[0] = exp(-u);
    for (int j = 1; j < n; ++j) a.terms[j] = a.terms[j - 1] * (j == 1 ? u : u * (1.0 / j));
    return a;
  }

 private:
  TERCET_HD static double share(int j) { return j < 2 ? 1 : 2.0 / 3; }
};

// A harmonic oscillator that white noise drives: k(d) = variance (c + damping s), where
// c = e^(-damping d) cos(w d) and s = e^(-damping d) sin(w d) / w. Below a quality of 1/2, w is
// imaginary. Both are smooth in w^2, so nothing jumps at 1/2.
template <class T>
struct DampedOscillator {
  using IsCovariance = void;
  using Plain = decltype(plain(T()));
  static constexpr int most_states = 2;
  T variance;
  T damping;
  T w_squared;
  Plain w;      // Its modulus.
  Plain decay;  // The slowest rate.

  struct Step {
    T c;
    T s;
    T back;

    template <class U>
    TERCET_HD void operator()(U* v) const {
      const U first = c * v[0] + s * v[1];
      v[1] = c * v[1] - back * v[0];
      v[0] = first;
    }
  };

  TERCET_HD DampedOscillator(const T& sd, const T& period, const T& quality) : variance(sd * sd) {
    const T natural = two_pi * inverse_of(period);
    damping = 0.5 * natural * inverse_of(quality);
    w_squared = (natural - damping) * (natural + damping);
    w = sqrt(maximum(fabs(plain(w_squared)), 1e-200));
    decay = select(w_squared > 0.0, plain(damping), square(plain(natural)) / (plain(damping) + w));
  }

  TERCET_HD T operator()(double distance) const {
    const Step a = step(distance);
    return variance * (a.c + damping * a.s);
  }

  TERCET_HD static int states() { return 2; }

  template <class U>
  TERCET_HD void fill(U* g) const {
    g[0] = variance;
    g[1] = variance * damping;
  }

  template <class U>
  TERCET_HD static U read(const U* v) {
    return v[0];
  }

  TERCET_HD Step step(double d) const {
    const auto rings = w_squared > 0.0;
    const Plain envelope = exp(decay * -d);
    const SineCosine<Plain> wave = sincos_turns(w * (d / two_pi));
    const Plain gap = 0.5 * expm1(w * (-2 * d));
    const Plain c = envelope * select(rings, wave.cosine, 1.0 + gap);
    const Plain s = envelope * select(rings, wave.sine, -gap) / w;
    // The slope of s by w^2 is (d c - s) / (2 w^2), which needs its series near 0.
    const Plain x = plain(w_squared) * (d * d);
    const Plain series = 1.0 / 6 + x * (1.0 / 90 + x * (1.0 / 945 + x * (1.0 / 9450)));
    const Plain slope =
        select(fabs(x) < 1e-3, s * series * (-d * d), (d * c - s) * (0.5 / plain(w_squared)));
    const T sine = chain(raw(s), raw(s * -d), damping, raw(slope), w_squared);
    return {chain(raw(c), raw(c * -d), damping, raw(s * (-0.5 * d)), w_squared), sine,
            w_squared * sine};
  }
};

template <class T>
struct GaussianCovariance {
  using IsCovariance = void;
  T variance;
  T sharpness;

  TERCET_HD T operator()(double d) const { return variance * exp(sharpness * (-0.5 * d * d)); }
};

template <class T>
struct PeriodicCovariance {
  using IsCovariance = void;
  T variance;
  T sharpness;
  T frequency;

  TERCET_HD T operator()(double d) const {
    return variance * exp(sharpness * (sincos_turns(frequency * d).cosine - 1.0));
  }
};

template <class A, class B>
struct CovarianceProduct {
  using IsCovariance = void;
  A a;
  B b;

  TERCET_HD auto operator()(double distance) const { return a(distance) * b(distance); }
};

template <class A, class B>
struct CovarianceSum {
  using IsCovariance = void;
  A a;
  B b;

  TERCET_HD auto operator()(double distance) const { return a(distance) + b(distance); }
};

// The states of b follow those of a.
template <class A, class B>
struct SumWithStates : CovarianceSum<A, B> {
  static constexpr int most_states = A::most_states + B::most_states;

  TERCET_HD static int states() { return most_states; }

  template <class U>
  TERCET_HD void fill(U* g) const {
    this->a.fill(g);
    this->b.fill(g + A::most_states);
  }

  template <class U>
  TERCET_HD static U read(const U* v) {
    return A::read(v) + B::read(v + A::most_states);
  }

  TERCET_HD auto step(double distance) const {
    return [first = this->a.step(distance), second = this->b.step(distance)](auto* v) {
      first(v);
      second(v + A::most_states);
    };
  }
};

template <Covariance A, Covariance B>
TERCET_HD auto operator+(const A& a, const B& b) {
  if constexpr (HasStates<A> && HasStates<B>) {
    return SumWithStates<A, B>{{a, b}};
  } else {
    return CovarianceSum<A, B>{a, b};
  }
}

template <Covariance A, Covariance B>
TERCET_HD CovarianceProduct<A, B> operator*(const A& a, const B& b) {
  return {a, b};
}

}  // namespace numerics

// The exponential covariance, or damped random walk.
template <Scalar A, Scalar B>
TERCET_HD auto Matern12(const A& sd, const B& length) {
  return numerics::Matern<decltype(wider(sd, length)), 1>(sd, length);
}

template <Scalar A, Scalar B>
TERCET_HD auto Matern32(const A& sd, const B& length) {
  return numerics::Matern<decltype(wider(sd, length)), 2>(sd, length);
}

template <Scalar A, Scalar B>
TERCET_HD auto Matern52(const A& sd, const B& length) {
  return numerics::Matern<decltype(wider(sd, length)), 3>(sd, length);
}

// The period is the one that it would have without damping.
template <Scalar A, Scalar B, Scalar C>
TERCET_HD auto Oscillator(const A& sd, const B& period, const C& quality) {
  using T = decltype(wider(wider(sd, period), quality));
  return numerics::DampedOscillator<T>(sd, period, quality);
}

template <Scalar A, Scalar B>
TERCET_HD auto SquaredExponential(const A& sd, const B& length) {
  using T = decltype(wider(sd, length));
  return numerics::GaussianCovariance<T>{square(sd), square(numerics::inverse_of<T>(length))};
}

// sd^2 exp(-2 sin^2(pi d / period) / length^2).
template <Scalar A, Scalar B, Scalar C>
TERCET_HD auto ExpSineSquared(const A& sd, const B& length, const C& period) {
  using T = decltype(wider(wider(sd, length), period));
  return numerics::PeriodicCovariance<T>{square(sd), square(numerics::inverse_of<T>(length)),
                                         numerics::inverse_of<T>(period)};
}

}  // namespace tercet::model
