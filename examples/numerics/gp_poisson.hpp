// Counts k whose log rate is a Gaussian process in x: posteriordb's gp_pois_regr.
#include <tercet/numerics.hpp>

TERCET_MODEL(GpPoisson, m) {
  Column x = m.column("x");
  Real rho = m.parameter("rho", Gamma(25, 4));
  Real alpha = m.parameter("alpha", HalfNormal(2));
  auto z = m.parameters("z", x.size(), Normal(0, 1));

  // A little noise keeps the covariance positive definite.
  auto f = gp_cholesky(m, SquaredExponential(alpha, rho), x, 1e-5) * z;
  m.derived("f", f);
  m.observe(m.column("k"), PoissonLog(f));
}
