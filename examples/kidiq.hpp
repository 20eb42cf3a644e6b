// Children's test scores against their mothers' IQ. It reads posteriordb's kidiq.json.
#include <tercet/model.hpp>

TERCET_MODEL(KidIq, m) {
  auto beta = m.parameters("beta", 2, Flat());
  Real sigma = m.parameter("sigma", HalfCauchy(2.5));

  m.observe(m.column("kid_score"), Normal(beta[0] + beta[1] * m.column("mom_iq"), sigma));
}
