// Supernova distances with curvature and evolving dark energy, w(a) = w0 + wa (1 - a). Supernovae
// alone fix little of this, so Om and Ok have priors from outside, as the microwave background
// gives.
//   tercet run examples/supernovae_w0wa.hpp --data problems/supernovae/reference.csv
#include <tercet/numerics.hpp>

TERCET_MODEL(SupernovaeW0Wa, m) {
  Column z = m.column("z");
  Real om = m.parameter("Om", Normal(0.31, 0.01));
  Real ok = m.parameter("Ok", Normal(0, 0.005));
  Real w0 = m.parameter("w0", Uniform(-3, 0));
  Real wa = m.parameter("wa", Uniform(-3, 2));
  Real h0 = m.parameter("H0", Uniform(55, 85));

  // The comoving distance is an integral over x = ln(1 + z), which one table gives for all rows.
  Column x = m.precompute(log1p(z));
  double farthest = m.precompute(1, [&](int) {
    double most = 0;
    for (int i = 0; i < x.size(); ++i) most = maximum(most, x[i]);
    return most;
  })[0];
  Real power = 1 + 3 * (w0 + wa);
  Real today = 1 - om - ok;
  auto slope = [&](double at) {
    double g = exp(at);  // 1 + z. The densities are over g^2.
    Real dark = today * exp(power * at - wa * (3 - 3 / g));
    return 1 / sqrt(om * g + ok + dark);
  };
  auto distance = antiderivative(m, slope, 0, farthest, 16);

  Column mu_err = m.column("mu_err");
  Real hubble_distance = 299792.458 / h0;
  m.observe(m.column("mu"), [&](int i) {
    Real comoving = distance(x[i]);
    // The series of sinh(y) / y serves for both signs of the curvature.
    Real y2 = ok * square(comoving);
    Real transverse = comoving * (1 + y2 * (1.0 / 6 + y2 * (1.0 / 120 + y2 * (1.0 / 5040))));
    return Normal(25 + 5 * log10((1 + z[i]) * hubble_distance * transverse), mu_err[i]);
  });
  m.derived("w_at_z1", w0 + wa / 2);
}
