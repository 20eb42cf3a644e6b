// Every numerical method in one model, with enough parameters for a tape.
#include <tercet/numerics.hpp>

TERCET_MODEL(EveryMethod, m) {
  Column t = m.column("t");
  Column y = m.column("y");
  auto p = m.parameters("p", 6, Uniform(0.1, 0.9));

  auto dense = SquaredExponential(p[0], p[1]) * ExpSineSquared(1, p[2], 3);
  m.add(gp_log_density(m, dense, t, y, p[3]));
  m.add(gp_log_density(m, Matern32(p[0], p[1]) + Oscillator(1, 2, p[2]), t, y - p[4], 0.5));
  m.add(dot(y, cholesky_solve(m, gp_cholesky(m, Matern12(1, 1), t, 0.1), p[5] * y)));

  auto transition = [&](int from, int to) { return from == to ? p[0] : 1 - p[0]; };
  m.add(
      hmm_log_density(m, 2, y.size(), 0.5, transition, [&](int i, int k) { return p[k] * y[i]; }));

  auto forcing = interpolate(m, t, y);
  auto rate = [](auto time, auto z, auto dz, const auto& rates, const auto& drive) {
    dz[0] = drive(time) - 20 * rates[1] * z[0];
  };
  m.add(solve_ode(m, rate, vector_of(p[0]), 0, t, p, forcing).column(0));

  auto decay = [](auto x, auto a) { return exp(-a * x); };
  auto area = antiderivative(
      m, [&](double x) { return decay(x, p[2]); }, 0, 1, 4);
  m.add(integrate(m, decay, p[3], inf, p[4]) + area(p[5]) + cubic_spline(m, t, p[0] * y)(3 * p[1]));
  m.add(true_anomaly(p[2], p[3]));
}
