// A planet's orbit from radial velocities, with an offset and a jitter for each instrument.
//   tercet run examples/keplerian.hpp --data 164922_fixed.txt --columns
//   t=time,rv=mnvel,rv_err=errvel
// Times are in days and velocities in m/s. The column `tel` names the instrument.
#include <tercet/model.hpp>

#include "kepler_solver.hpp"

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

  Real frequency = 1 / period;
  Real phase = (longitude - omega) / (2 * pi);
  Real roundness = sqrt(1 - square(e));
  Real along = k * cos(omega) * square(roundness);
  Real across = k * sin(omega) * roundness;
  m.observe(m.column("rv"), [&](int i) {
    Real turns = phase + frequency * (t[i] - t0);
    Real mean_anomaly = 2 * pi * (turns - rint(plain(turns)));
    // The solver runs without derivatives, which follow from the equation itself.
    auto solved = eccentric_anomaly(plain(mean_anomaly), plain(e));
    auto speed = 1 / (1 - plain(e) * cos(solved));
    Real anomaly = m.with_slopes(solved, speed, mean_anomaly, speed * sin(solved), e);

    Real cosine = cos(anomaly);
    Real velocity = (along * cosine - across * sin(anomaly)) / (1 - e * cosine);
    return Normal(velocity + offset[instrument[i]], hypot(rv_err[i], jitter[instrument[i]]));
  });
}
