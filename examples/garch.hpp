// GARCH(1, 1): a recursion, and a bound that depends on a parameter. It reads posteriordb's
// garch.json.
#include <tercet/model.hpp>

TERCET_MODEL(Garch, m) {
  Column y = m.column("y");

  Real mu = m.parameter("mu", Flat());
  Real alpha0 = m.parameter("alpha0", Flat(0, inf));
  Real alpha1 = m.parameter("alpha1", Flat(0, 1));
  Real beta1 = m.parameter("beta1", Flat(0, 1 - alpha1));

  Real variance = square(m.number("sigma1"));
  for (int t = 0; t < y.size(); ++t) {
    m.observe(y[t], Normal(mu, sqrt(variance)));
    variance = alpha0 + alpha1 * square(y[t] - mu) + beta1 * variance;
  }
}
