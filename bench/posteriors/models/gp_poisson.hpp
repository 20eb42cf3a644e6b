// posteriordb's gp_pois_regr: f is the Cholesky factor of its covariance times standard normals.
#include <tercet/model.hpp>

TERCET_MODEL(GpPoisson, m) {
  Column x = m.column("x");
  const int n = x.size();

  Real rho = m.parameter("rho", Gamma(25, 4));
  Real alpha = m.parameter("alpha", HalfNormal(2));
  auto z = m.parameters("z", n, Normal(0, 1));

  auto factor = m.array(n * n);
  auto f = m.array(n);
  for (int i = 0; i < n; ++i) {
    for (int j = 0; j <= i; ++j) {
      Real rest = square(alpha) * exp(-0.5 * square((x[i] - x[j]) / rho));
      for (int k = 0; k < j; ++k) rest -= factor[i * n + k] * factor[j * n + k];
      factor[i * n + j] = i == j ? sqrt(rest + 1e-10) : rest / factor[j * n + j];
      f[i] = f[i] + factor[i * n + j] * z[j];
    }
  }
  m.derived("f", f);
  m.observe(m.column("k"), PoissonLog(f));
}
