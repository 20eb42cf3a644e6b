// posteriordb's diamonds. The columns of X are centred already.
#include <tercet/model.hpp>

TERCET_MODEL(Diamonds, m) {
  Matrix x = m.matrix("X");

  auto b = m.parameters("b", x.columns(), Normal(0, 1));
  Real intercept = m.parameter("Intercept", StudentT(3, 8, 10));
  Real sigma = m.parameter("sigma", HalfStudentT(3, 10));

  m.observe(m.column("Y"), Normal(intercept + x * b, sigma));
}
