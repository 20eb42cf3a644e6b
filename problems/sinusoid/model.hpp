// y = offset + the sum over harmonics k of a_k sin(2 pi k f t) + b_k cos(2 pi k f t), with variance
// y_err^2 + jitter^2. The column t is less t0, and y is less `level`.
#pragma once

#include "kernels/model/define.hpp"

namespace tercet {

inline constexpr int most_harmonics = 6;

namespace model {

template <int capacity, class Context>
TERCET_HD void observe_waves(Context& m, int harmonics) {
  using Real = typename Context::Real;
  const Real f = m.frequency("f", Uniform(0.05, 3), m.number("span") * harmonics);
  const Key names[2 * most_harmonics] = {"a",  "b",  "a2", "b2", "a3", "b3",
                                         "a4", "b4", "a5", "b5", "a6", "b6"};
  for (int k = 0; k < 2 * harmonics; ++k) m.coefficient(names[k], Uniform(-5, 5));
  m.coefficient("offset", Fixed(0), m.number("level"));
  const Real jitter = m.parameter("jitter", Fixed(0));
  const Column t = m.column("t");
  const Column y = m.column("y");
  const Column variance = m.column("variance");  // With the jitter, if that is fixed.

  const auto terms = [&](int i, auto total_variance) {
    LinearRow<decltype(total_variance), Real, 2 * capacity + 1> row = {
        total_variance, {}, 2 * harmonics + 1};
    spend<Real>(cost::wave + 8 * harmonics);
    const auto first = tercet::sincos_turns(raw(f) * t[i]);
    auto wave = first;
    for (int k = 0; k < harmonics; ++k) {
      const double rate = two_pi * (k + 1) * t[i];
      row.terms[2 * k] = chain(wave.sine, rate * wave.cosine, f);
      row.terms[2 * k + 1] = chain(wave.cosine, -rate * wave.sine, f);
      wave = {wave.sine * first.cosine + wave.cosine * first.sine,
              wave.cosine * first.cosine - wave.sine * first.sine};
    }
    row.terms[2 * harmonics] = 1.0;
    return row;
  };
  if (m.integer("free_jitter") == 1) {
    const Real jitter2 = jitter * jitter;
    m.observe_linear(y, [&](int i) { return terms(i, variance[i] + jitter2); });
  } else {
    m.observe_linear(y, [&](int i) { return terms(i, variance[i]); });
  }
}

TERCET_MODEL(Sinusoid, m) { observe_waves<1>(m, 1); }

TERCET_MODEL(FourierSeries, m) { observe_waves<most_harmonics>(m, m.integer("harmonics")); }

}  // namespace model
}  // namespace tercet
