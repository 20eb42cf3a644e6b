// Parameters that are made from latents, against exact moments and evidence.
#include "host/models/header/order_chance.hpp"
#include "tercet/sample.hpp"
#include "tests/samplers/harness.hpp"

namespace tercet {
namespace {

struct Named {
  std::string name;
  double mean;
  double variance;
};

testing::AssertionResult has_answers(const Fit& fit, double log_z, const std::vector<Named>& all) {
  Exact exact = {log_z};
  exact.most_log_z_err = 0.05;
  for (const auto& [name, mean, variance] : all) {
    const auto index = std::ranges::find(fit.names, name) - fit.names.begin();
    if (index == std::ssize(fit.names)) return testing::AssertionFailure() << "no " << name;
    exact.moments.push_back({static_cast<int>(index), mean, std::sqrt(variance)});
  }
  return is_ok_and_matches(fit.result, exact);
}

Named beta_moments(const std::string& name, double a, double b) {
  return {name, a / (a + b), a * b / ((a + b) * (a + b) * (a + b + 1))};
}

TERCET_MODEL(ConstantShapes, m) {
  auto w = m.simplex("w", m.categories("kind"), Dirichlet(vector_of(1, 2, 3)));
  m.observe(m.categories("kind"), Categorical(w));
  m.observe(vector_of(2, 0, 1), Multinomial(w));
  m.correlation("R", 4, LKJ(2));
  m.ordered("wait", 3, Exponential(vector_of(3, 1, 2)));
  m.ordered("pair", Uniform(0, 2), Beta(1, 1));
  m.parameter("late", truncated(Exponential(2), 1, inf));
  m.observe(1, Normal(0, sqrt(m.parameter("variance", InverseGamma(9, 4)))));
  m.parameter("peak", Laplace(1, 2));
  m.parameter("life", Weibull(2, 3));
}

TEST(Transforms, OfConstantPriorsKeepMomentsAndEvidence) {
  // w goes from Dirichlet(1, 2, 3) to Dirichlet(4, 3, 6), and there are 3 orders of the counts.
  const double of_w = 3.0 * (1 * 2 * 3) * 2 * (3 * 4 * 5) / (6 * 7 * 8 * 9 * 10 * 11 * 12);
  const double log_z = std::log(of_w) + log_density(StudentT(18, 0, 2.0 / 3), 1);
  // Given their order, the gaps between the waits are exponential, with the rates 6, 3 and 2.
  const std::vector<Named> exact = {beta_moments("w[1]", 4, 9),
                                    beta_moments("w[3]", 6, 7),
                                    {"R[1,2]", 0, 1.0 / 7},
                                    {"R[2,3]", 0, 1.0 / 7},
                                    {"R[3,4]", 0, 1.0 / 7},
                                    {"wait[1]", 1.0 / 6, 1.0 / 36},
                                    {"wait[3]", 1, 14.0 / 36},
                                    beta_moments("pair[1]", 1, 2),
                                    beta_moments("pair[2]", 2, 1),
                                    {"late", 1.5, 0.25},
                                    {"variance", 4.5 / 8.5, square(4.5 / 8.5) / 7.5},
                                    {"peak", 1, 8},
                                    {"life", 1.5 * std::sqrt(pi), 9 * (1 - pi / 4)}};
  for (const Sampler sampler : {Sampler::smc, Sampler::nuts}) {
    const Fit fit =
        sample<ConstantShapes>({{"kind", {{1, 2, 3, 3}}}}, {.sampler = sampler, .ess = 5000});
    EXPECT_TRUE(has_answers(fit, log_z, exact));
  }
}

// Without data the evidence is 1 and c keeps its prior, but only if each prior is normalised.
TERCET_MODEL(DependentShapes, m) {
  Real c = m.parameter("c", Uniform(1, 3));
  m.parameters("w", 3, Dirichlet(c));
  auto R = m.correlation("R", 3, LKJ(c));
  auto b = m.parameter_rows("b", 2, MultiNormal(vector_of(0, 1, c), vector_of(1, 2, 3), R));
  m.derived("product", b(1, 0) * (b.column(1)[1] - 1) * R(0, 1));
  m.ordered("rank", 2, Laplace(c, 1));
  m.parameter("late", truncated(Exponential(1), c, inf));
  m.parameter("life", Weibull(1, c));
}

TEST(Transforms, OfDependentPriorsAreNormalised) {
  const double of_r = std::log(2) / 4;          // The mean of 1 / (2 c + 2).
  const double fourth = 0.375 * std::log(1.2);  // That of 3 / ((2 c + 2) (2 c + 4)).
  const std::vector<Named> exact = {{"c", 2, 1.0 / 3},
                                    {"w[3]", 1.0 / 3, std::log(2.5) / 27},
                                    {"R[2,3]", 0, of_r},
                                    {"b[1,2]", 1, 4},
                                    {"b[2,3]", 2, 9 + 1.0 / 3},
                                    {"product", 2 * of_r, 4 * (of_r + 2 * fourth - of_r * of_r)},
                                    {"rank[2]", 2.75, 2 - 9.0 / 16 + 1.0 / 3},
                                    {"late", 3, 4.0 / 3},
                                    {"life", 2, 14.0 / 3}};
  for (const Sampler sampler : {Sampler::smc, Sampler::nuts})
    EXPECT_TRUE(has_answers(sample<DependentShapes>({}, {.sampler = sampler}), 0, exact));
}

// Every covariance is a multiple of C, and each mean has three rows of data.
TERCET_MODEL(CorrelatedNormals, m) {
  Matrix C = m.matrix("C");
  Matrix Y = m.matrix("Y");
  auto L = cholesky(m, C);
  auto mu = m.parameters("mu", 2, MultiNormal(0, C));
  m.observe(Y, MultiNormal(mu, C));
  m.observe(m.column("z"), MultiNormal(mu, L));
  auto nu = m.parameters("nu", 2, MultiNormal(0, L));
  m.observe(Y, [&](int i) { return MultiNormal(nu + i, L); });

  // The third x is missing, and y is x with noise.
  auto x = m.impute("x", Normal(m.parameter("level", Normal(0, 1)), 1));
  m.observe(m.column("y"), Normal(x, 1));
  m.observe(vector_of(0.2, 0.3, 0.5), Dirichlet(vector_of(1, 2, 3)));
}

TEST(Transforms, OfCorrelatedAndMissingNormalsAreConjugate) {
  const Fit fit = sample<CorrelatedNormals>({{"C", {{2, 1, 1, 1}, 2, 2}},
                                             {"Y", {{1, 2, 3, 1}, 2, 2}},
                                             {"z", {{0, 1}}},
                                             {"x", {{1, 2, std::nan("")}}},
                                             {"y", {{1, 3, 4}}}});
  // v' C^-1 v. The determinant of C is 1, and n rows about a shared mean have that of n + 1.
  const auto form = [](double u, double v) { return u * u - 2 * u * v + 2 * v * v; };
  const double of_mu = -0.5 * (form(1, 2) + form(3, 1) + form(0, 1) - form(4, 4) / 4) - std::log(4);
  const double of_nu = -0.5 * (form(1, 2) + form(2, 0) - form(3, 2) / 3) - std::log(3);
  // The level is seen as 1 and 2 with the variance 1, and as 4 with the variance 2.
  const double of_x = -0.5 * (1 + 4 + 8 - 25 / 3.5 + std::log(2 * 3.5)) - 0.5;
  const double log_z = of_mu + of_nu + of_x - 15 * half_log_two_pi + std::log(60 * 0.3 * 0.25);
  EXPECT_TRUE(has_answers(fit, log_z,
                          {{"mu[1]", 1, 0.5},
                           {"mu[2]", 1, 0.25},
                           {"nu[1]", 1, 2.0 / 3},
                           {"nu[2]", 2.0 / 3, 1.0 / 3},
                           {"level", 5 / 3.5, 1 / 3.5},
                           {"x[3]", 2 + 2.5 / 3.5, 0.5 + 0.25 / 3.5}}));
}

TERCET_MODEL(WholeNumbers, m) {
  // Half of the animals were seen, so the others are Poisson(3).
  m.observe(4, Binomial(m.parameter("animals", Poisson(6)), 0.5));
  Real kind = m.parameter("kind", Categorical(vector_of(2, 1, 1)));
  m.observe(1, Bernoulli(pick(vector_of(0.1, 0.2, 0.6), kind)));
  m.parameter("count", Poisson(m.parameter("rate", Gamma(2, 1))));
  m.parameter("tries", truncated(NegativeBinomial(1, 1), 60, inf));
  // The data leave no doubt of this one.
  Real change = m.parameter("change", DiscreteUniform(0, 3));
  m.observe(vector_of(0, 0, 12), [&](int i) { return Normal(select(i < change, 0, 12), 1); });
}

TEST(Transforms, OfWholeNumbersGiveWholeSummaries) {
  const double log_z = log_density(Poisson(3), 4) + 2 * std::log(0.25) - 3 * half_log_two_pi;
  for (const Sampler sampler : {Sampler::smc, Sampler::ensemble}) {
    const Fit fit = sample<WholeNumbers>({}, {.sampler = sampler, .ess = 5000});
    EXPECT_TRUE(has_answers(
        fit, log_z, {{"animals", 7, 3}, {"kind", 1.4, 0.64}, {"count", 2, 4}, {"tries", 61, 2}}));
    const auto quantiles = [&](const std::string& name) {
      return std::vector{fit[name].q05, fit[name].q50, fit[name].q95};
    };
    EXPECT_EQ(quantiles("change"), (std::vector{2.0, 2.0, 2.0}));
    EXPECT_EQ(quantiles("kind"), (std::vector{0.0, 2.0, 2.0}));
    EXPECT_EQ(fit["animals"].q50, 7);
    EXPECT_EQ(fit["animals"].q95, 10);
  }
}

TEST(ChanceOfOrder, IsThatOfExactCases) {
  const auto ratio = [](const std::vector<Prior>& priors, double exact) {
    return chance_of_order(priors) / exact;
  };
  EXPECT_NEAR(ratio(std::vector(30, normal(0, 1)), 1 / std::tgamma(31)), 1, 1e-9);
  EXPECT_NEAR(ratio({normal(1, 1), normal(0, 2)}, normal_cdf(-1 / std::sqrt(5))), 1, 1e-5);
  EXPECT_NEAR(ratio({normal(8, 1), normal(0, 1)}, normal_cdf(-8 / std::sqrt(2))), 1, 1e-4);
  EXPECT_NEAR(ratio({gamma_prior(1, 3), gamma_prior(1, 1), gamma_prior(1, 2)}, 1.0 / 6), 1, 1e-5);
  EXPECT_NEAR(ratio({uniform(-1, 1), exp_of(uniform(0, 1)), uniform(2, 3)},
                    5 - 2 * std::log(2) - std::exp(1)),
              1, 1e-5);
  EXPECT_EQ(chance_of_order(std::vector{uniform(2, 3), uniform(0, 1)}), 0);
}

}  // namespace
}  // namespace tercet
