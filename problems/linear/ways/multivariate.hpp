// The family `weak`, from sufficient statistics, with one multivariate normal prior.
#include <tercet/model.hpp>

TERCET_MODEL(Multivariate, m) {
  const auto xx = m.matrix("XX");
  const auto beta = m.parameters("beta", xx.columns(), Flat());
  const auto sigma = m.parameter("sigma", HalfCauchy(2.5));
  const auto squares = m.number("yy") - 2 * dot(m.column("Xy"), beta) + quadratic_form(xx, beta);
  m.add(-0.5 * quadratic_form(m.matrix("precision"), beta));
  m.add(-m.number("n") * log(sigma) - squares / (2 * square(sigma)));
}
