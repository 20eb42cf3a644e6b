// Logistic regression. It reads JSON with X, an array of rows, and the outcomes y of 0 or 1.
#include <tercet/model.hpp>

TERCET_MODEL(Logistic, m) {
  Matrix x = m.matrix("X");
  auto beta = m.parameters("beta", x.columns(), Normal(0, 2.5));

  m.observe(m.column("y"), BernoulliLogit(x * beta));
}
