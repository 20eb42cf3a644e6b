// A planet's orbit from radial velocities, with an offset and a jitter for each instrument.
//   tercet run examples/keplerian.hpp --data 164922_fixed.txt --columns
//   t=time,rv=mnvel,rv_err=errvel
// Times are in days and velocities in m/s. The column `tel` names the instrument.
#include <tercet/numerics.hpp>

TERCET_MODEL(Keplerian, m) {
  Column t = m.column("t");
  Column rv_err = m.column("rv_err");
  Indices instrument = m.categories("tel");
  double t0 = m.precompute(1, [&](int) { return sum(t) / t.size(); })[0];

  Real period = m.parameter("period", LogUniform(100, 5000));
  Real k = m.parameter("K", Uniform(0, 50));
  Real e = m.parameter("e", Beta(0.867, 3.03));  // Kipping 2013.
  Real omega = m.parameter("omega", Periodic(0, 2 * pi));
  // Unlike the time of periastron, the mean longitude at t0 stays well defined for a round orbit.
  Real longitude = m.parameter("longitude", Periodic(0, 2 * pi));
  auto offset = m.parameters("offset", instrument, Normal(0, 20));
  auto jitter = m.parameters("jitter", instrument, HalfNormal(10));

  auto velocity = radial_velocity(m, period, k, e, omega, longitude - omega);
  m.observe(m.column("rv"), [&](int i) {
    return Normal(velocity(t[i] - t0) + offset[instrument[i]],
                  hypot(rv_err[i], jitter[instrument[i]]));
  });
}
