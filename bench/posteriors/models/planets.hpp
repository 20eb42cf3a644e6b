// Three planets on circular orbits, in any order.
#include <tercet/numerics.hpp>

TERCET_MODEL(Planets, m) {
  Column t = m.column("time");
  Column rv_err = m.column("errvel");
  Indices instrument = m.categories("tel");
  double t0 = m.precompute(1, [&](int) { return sum(t) / t.size(); })[0];

  auto period = m.parameters("P", 3, LogUniform(2, 5000));
  auto k = m.parameters("K", 3, Uniform(0, 20));
  auto phase = m.parameters("phase", 3, Periodic(0, 2 * pi));
  auto offset = m.parameters("offset", instrument, Normal(0, 10));
  Real jitter = m.parameter("jitter", Uniform(0, 10));

  auto velocity = radial_velocity(m, period, k, 0, -pi / 2, phase);
  m.observe(m.column("mnvel"), [&](int i) {
    return Normal(velocity(t[i] - t0) + offset[instrument[i]], hypot(rv_err[i], jitter));
  });
}
