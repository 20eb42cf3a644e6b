// Rubin's eight schools: a hierarchical model. It reads posteriordb's eight_schools.json.
#include <tercet/model.hpp>

TERCET_MODEL(EightSchools, m) {
  Real mu = m.parameter("mu", Normal(0, 5));
  Real tau = m.parameter("tau", HalfCauchy(5));
  auto theta = m.parameters("theta", m.integer("J"), Normal(mu, tau));

  m.observe(m.column("y"), Normal(theta, m.column("sigma")));
}
