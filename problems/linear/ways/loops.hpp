// The family `weak`, with scalar loops.
#include <tercet/model.hpp>

TERCET_MODEL(Loops, m) {
  const auto x = m.matrix("X");
  const auto y = m.column("y");
  const auto beta = m.parameters("beta", x.columns(), Normal(0, 100));
  const auto sigma = m.parameter("sigma", HalfCauchy(2.5));
  for (int i = 0; i < y.size(); ++i) {
    auto mean = x(i, 0) * beta[0];
    for (int j = 1; j < x.columns(); ++j) mean = mean + x(i, j) * beta[j];
    m.observe(y[i], Normal(mean, sigma));
  }
}
