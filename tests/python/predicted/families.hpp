// Every family as data, and every kind of prior that samplers get as a term.
#include <tercet/model.hpp>

TERCET_MODEL(Families, m) {
  m.ordered("rising", Exponential(1), Exponential(3));
  Real alpha = m.parameter("alpha", Uniform(0.5, 4));
  auto shares = m.simplex("shares", 3, Dirichlet(alpha));
  auto tied = m.correlation("R", 3, LKJ(alpha));
  Real tilted = m.parameter("tilted", Normal(0, 1));
  m.add_log_prior(tilted);
  Real half = m.parameter("half", Normal(0, 1));
  m.exclude_if(half < 0);
  m.parameter("shaped", Gamma(alpha, 1));
  m.coefficient("gain", Normal(0, 1), 2);
  m.derived("twice", 2 * alpha);

  m.observe(m.number("normal"), Normal(1, 2));
  m.observe(m.number("half_normal"), HalfNormal(2));
  m.observe(m.number("log_normal"), LogNormal(1, 0.5));
  m.observe(m.number("cut_normal"), TruncatedNormal(0, 1, 6, 7));
  m.observe(m.number("student"), StudentT(3, 1, 2));
  m.observe(m.number("half_cauchy"), HalfCauchy(2));
  m.observe(m.number("uniform"), Uniform(-1, 3));
  m.observe(m.number("log_uniform"), LogUniform(0.1, 30));
  m.observe(m.number("gamma"), Gamma(0.3, 2));
  m.observe(m.number("beta"), Beta(0.5, 3));
  m.observe(m.number("inverse_gamma"), InverseGamma(3, 2));
  m.observe(m.number("laplace"), Laplace(1, 2));
  m.observe(m.number("weibull"), Weibull(1.5, 2));
  m.observe(m.number("poisson"), Poisson(3.5));
  m.observe(m.number("large_poisson"), PoissonLog(log(700.0)));
  m.observe(m.number("bernoulli"), BernoulliLogit(1));
  m.observe(m.number("binomial"), Binomial(500, 0.2));
  m.observe(m.number("negative_binomial"), NegativeBinomialLog(log(6.0), 1.5));
  m.observe(m.number("discrete_uniform"), DiscreteUniform(-2, 5));
  m.observe(m.number("category"), CategoricalLogit(vector_of(0, 1, -1)));
  m.observe(m.number("cut_gamma"), truncated(Gamma(2, 1), 9, inf));
  m.observe(m.number("cut_poisson"), truncated(Poisson(2), 8, 12));
  m.observe(m.number("limited"), censored(Normal(0, 1), -inf, 0.5));
  m.observe(m.number("flagged"), right_censored(Exponential(2), 1));
  m.observe_linear(m.column("linear"), [](int /*i*/) { return Terms(4, 3); });
  m.observe(m.column("parts"), Dirichlet(vector_of(1, 2, 3)));
  m.observe(m.column("tallies"), Multinomial(shares));
  m.observe(m.matrix("vectors"), MultiNormal(1, 2, tied));
}
