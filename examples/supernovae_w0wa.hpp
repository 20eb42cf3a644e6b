// Supernova distances with curvature and evolving dark energy, w(a) = w0 + wa (1 - a). Supernovae
// alone fix little of this, so Om and Ok have priors from outside, as the microwave background
// gives.
//   tercet run examples/supernovae_w0wa.hpp --data problems/supernovae/reference.csv
#include <tercet/model.hpp>

TERCET_MODEL(SupernovaeW0Wa, m) {
  Column z = m.column("z");
  Real om = m.parameter("Om", Normal(0.31, 0.01));
  Real ok = m.parameter("Ok", Normal(0, 0.005));
  Real w0 = m.parameter("w0", Uniform(-3, 0));
  Real wa = m.parameter("wa", Uniform(-3, 2));
  Real h0 = m.parameter("H0", Uniform(55, 85));

  // The comoving distance is tabulated in x = ln(1 + z) by Simpson's rule, with its slope.
  Column x = m.precompute(log1p(z));
  double step = m.precompute(1, [&](int) {
    double farthest = 0;
    for (int i = 0; i < x.size(); ++i) farthest = maximum(farthest, x[i]);
    return farthest / 15.999;
  })[0];
  Column growth = m.precompute(33, [&](int k) { return exp(0.5 * k * step); });
  auto slope = m.array(33);
  for (int k = 0; k < 33; ++k) {
    double g = growth[k];
    Real dark = exp(3 * (1 + w0 + wa) * (0.5 * k * step) - 3 * wa * (1 - 1 / g));
    slope[k] = g / sqrt(om * (g * g * g) + ok * (g * g) + (1 - om - ok) * dark);
  }
  auto distance = m.array(17);
  for (int k = 0; k < 16; ++k) {
    distance[k + 1] =
        distance[k] + (slope[2 * k] + 4 * slope[2 * k + 1] + slope[2 * k + 2]) * (step / 6);
  }

  Column mu_err = m.column("mu_err");
  Real hubble_distance = 299792.458 / h0;
  m.observe(m.column("mu"), [&](int i) {
    // The integral of the parabola through the three slopes of this step.
    int k = static_cast<int>(x[i] / step);
    double t = x[i] / step - k;
    Real comoving = distance[k] + slope[2 * k] * (step * t * (1 - t * (1.5 - t * 2 / 3))) +
                    slope[2 * k + 1] * (step * t * t * (2 - t * 4 / 3)) +
                    slope[2 * k + 2] * (step * t * t * (t * 2 / 3 - 0.5));
    // The series of sinh(y) / y serves for both signs of the curvature.
    Real y2 = ok * square(comoving);
    Real transverse = comoving * (1 + y2 * (1.0 / 6 + y2 * (1.0 / 120 + y2 * (1.0 / 5040))));
    return Normal(25 + 5 * log10((1 + z[i]) * hubble_distance * transverse), mu_err[i]);
  });
  m.derived("w_at_z1", w0 + wa / 2);
}
