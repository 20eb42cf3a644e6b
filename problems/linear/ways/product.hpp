// The family `weak`, with a matrix product.
#include <tercet/model.hpp>

TERCET_MODEL(Product, m) {
  const auto x = m.matrix("X");
  const auto beta = m.parameters("beta", x.columns(), Normal(0, 100));
  m.observe(m.column("y"), Normal(x * beta, m.parameter("sigma", HalfCauchy(2.5))));
}
