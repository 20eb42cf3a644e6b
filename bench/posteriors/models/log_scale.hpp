// Far in the tails of its prior, exp(s) overflows.
#include <tercet/model.hpp>

TERCET_MODEL(LogScale, m) {
  Real mu = m.parameter("mu", Normal(0, 10));
  Real s = m.parameter("s", StudentT(3, 0, 10));

  m.observe(m.column("y"), Normal(mu, exp(s)));
}
