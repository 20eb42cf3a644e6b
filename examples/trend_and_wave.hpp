// A period search beside a linear trend. Only f and jitter are left for the grid to span.
#include <tercet/model.hpp>

TERCET_MODEL(TrendAndWave, m) {
  Column t = m.column("t");
  Column y_err = m.column("y_err");
  Real f = m.frequency("f", Uniform(0.05, 3), 80);  // The times span 80 days.
  Real jitter = m.parameter("jitter", Fixed(0));
  m.coefficient("a", Uniform(-5, 5));
  m.coefficient("b", Uniform(-5, 5));
  m.coefficient("offset", Normal(0, 5));
  m.coefficient("slope", Normal(0, 0.1));
  m.observe_linear(m.column("y"), [&](int i) {
    Real phase = 2 * pi * t[i] * f;
    return Terms(square(y_err[i]) + square(jitter), sin(phase), cos(phase), 1, t[i]);
  });
}
