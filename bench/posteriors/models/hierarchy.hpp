// Groups with a common mean and spread, each measured once.
#include <tercet/model.hpp>

TERCET_MODEL(Hierarchy, m) {
  Column y = m.column("y");

  Real mu = m.parameter("mu", Normal(0, 5));
  Real tau = m.parameter("tau", HalfCauchy(5));
  auto theta = m.parameters("theta", y.size(), Normal(mu, tau));

  m.observe(y, Normal(theta, m.column("sigma")));
}
