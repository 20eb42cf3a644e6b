// Half of this prior lies below the smallest positive number.
#include <tercet/model.hpp>

TERCET_MODEL(VaguePrecision, m) {
  Real mu = m.parameter("mu", Normal(0, 10));
  Real p = m.parameter("p", Gamma(0.001, 0.001));

  m.observe(m.column("y"), Normal(mu, 1 / sqrt(p)));
}
