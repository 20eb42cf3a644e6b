// posteriordb's lotka_volterra, by Runge-Kutta steps in the logs of the two populations.
#include <tercet/model.hpp>

TERCET_MODEL(LotkaVolterra, m) {
  Column times = m.column("ts");
  Column first = m.column("y_init");
  Matrix y = m.matrix("y");

  Real birth = m.parameter("birth", TruncatedNormal(1, 0.5, 0, inf));
  Real loss = m.parameter("loss", TruncatedNormal(0.05, 0.05, 0, inf));
  Real death = m.parameter("death", TruncatedNormal(1, 0.5, 0, inf));
  Real gain = m.parameter("gain", TruncatedNormal(0.05, 0.05, 0, inf));
  auto start = m.parameters("z_init", 2, LogNormal(log(10.0), 1));
  auto sigma = m.parameters("sigma", 2, LogNormal(-1, 1));

  Real u = log(start[0]);
  Real v = log(start[1]);
  m.observe(first[0], LogNormal(u, sigma[0]));
  m.observe(first[1], LogNormal(v, sigma[1]));
  const auto du = [&](Real at) { return birth - loss * exp(at); };
  const auto dv = [&](Real at) { return gain * exp(at) - death; };
  const int steps = 5;
  for (int t = 0; t < times.size(); ++t) {
    const double h = (times[t] - (t > 0 ? times[t - 1] : 0)) / steps;
    for (int step = 0; step < steps; ++step) {
      Real u1 = du(v), v1 = dv(u);
      Real u2 = du(v + h / 2 * v1), v2 = dv(u + h / 2 * u1);
      Real u3 = du(v + h / 2 * v2), v3 = dv(u + h / 2 * u2);
      Real u4 = du(v + h * v3), v4 = dv(u + h * u3);
      u += h / 6 * (u1 + 2 * u2 + 2 * u3 + u4);
      v += h / 6 * (v1 + 2 * v2 + 2 * v3 + v4);
    }
    m.observe(y(t, 0), LogNormal(u, sigma[0]));
    m.observe(y(t, 1), LogNormal(v, sigma[1]));
  }
}
