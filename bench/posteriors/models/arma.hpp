// posteriordb's arma11.
#include <tercet/model.hpp>

TERCET_MODEL(Arma, m) {
  Column y = m.column("y");

  Real mu = m.parameter("mu", Normal(0, 10));
  Real phi = m.parameter("phi", Normal(0, 2));
  Real theta = m.parameter("theta", Normal(0, 2));
  Real sigma = m.parameter("sigma", HalfCauchy(2.5));

  Real expected = mu + phi * mu;
  for (int t = 0; t < y.size(); ++t) {
    m.observe(y[t], Normal(expected, sigma));
    expected = mu + phi * y[t] + theta * (y[t] - expected);
  }
}
