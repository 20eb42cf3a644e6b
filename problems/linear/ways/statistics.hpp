// The family `weak`, from sufficient statistics.
#include <tercet/model.hpp>

TERCET_MODEL(Statistics, m) {
  const auto xx = m.matrix("XX");
  const auto beta = m.parameters("beta", xx.columns(), Normal(0, 100));
  const auto sigma = m.parameter("sigma", HalfCauchy(2.5));
  const auto squares = m.number("yy") - 2 * dot(m.column("Xy"), beta) + quadratic_form(xx, beta);
  m.add(-m.number("n") * log(sigma) - squares / (2 * square(sigma)));
}
