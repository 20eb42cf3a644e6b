// Whole models with exact answers, through the one call of the C++ library.
#include "examples/logistic.hpp"
#include "tercet/sample.hpp"
#include "tests/samplers/harness.hpp"

namespace tercet {
namespace {

// Unit normals at each level, so that everything is normal.
TERCET_MODEL(Levels, m) {
  Real mu = m.parameter("mu", Normal(0, 1));
  auto theta = m.parameters("theta", 2, Normal(mu, 1));
  m.observe(m.column("y"), Normal(theta[m.indices("group", 1)], 1));
  m.derived("gap", theta[1] - theta[0]);
}

TERCET_MODEL(CenteredLevels, m) {
  Real mu = m.parameter("mu", Normal(0, 1));
  auto theta = m.parameters("theta", 2, centered(Normal(mu, 1)));
  m.observe(m.column("y"), Normal(theta, 1));
}

const std::map<std::string, DataArray> two_groups = {{"y", {{1, 3}}}, {"group", {{1, 2}}}};
// y has the covariance 2 I + 1, with the determinant 8.
const Exact levels = {-0.5 * (5 - 2) - 0.5 * std::log(8) - 2 * half_log_two_pi,
                      {{0, 1, std::sqrt(0.5)}, {1, 1, std::sqrt(0.625)}, {2, 2, std::sqrt(0.625)}}};

TEST(Programs, AHierarchicalModelOnEverySampler) {
  Exact exact = levels;
  exact.moments.push_back({3, 1, 1});
  for (const Sampler sampler : {Sampler::nested, Sampler::nuts, Sampler::ensemble}) {
    const Fit fit = sample<Levels>(two_groups, {.sampler = sampler});
    EXPECT_EQ(fit.names, (std::vector<std::string>{"mu", "theta[1]", "theta[2]", "gap"}));
    EXPECT_TRUE(is_ok_and_matches(fit.result, exact));
  }
}

TEST(Programs, ACentredModelHasTheSamePosteriorAndEvidence) {
  const Fit fit = sample<CenteredLevels>(two_groups);
  EXPECT_NEAR(fit.result.log_z, levels.log_z, allowed_errors * fit.result.log_z_err);
  EXPECT_TRUE(is_ok_and_matches(fit.result, levels));
  EXPECT_THROW(sample<CenteredLevels>(two_groups, {.sampler = Sampler::nested}), InputError);
}

// The funnel of the hard cases, and other priors alone.
TERCET_MODEL(PriorsAlone, m) {
  Real v = m.parameter("v", Normal(0, 3));
  m.ordered("rank", 3, Uniform(0, 1));
  m.ordered("pair", 2, Normal(0, 1));
  Real share = m.parameter("share", Beta(2, 3));
  m.parameter("part", Uniform(0, share));
  m.parameter("wait", Gamma(3, 2));
  m.parameter("far", TruncatedNormal(0, 1, 100, inf));
  m.parameters("x", 9, Normal(0, exp(v / 2)));
}

TEST(Programs, OrderedAndDependentPriorsHaveTheirMoments) {
  const Exact exact = {0,
                       {{0, 0, 3},
                        {1, 0.25, std::sqrt(3 / 80.0)},
                        {3, 0.75, std::sqrt(3 / 80.0)},
                        {5, 1 / std::sqrt(pi), std::sqrt(1 - 1 / pi)},
                        {6, 0.4, 0.2},
                        {7, 0.2, std::sqrt(0.2 / 3 - 0.04)},
                        {8, 1.5, std::sqrt(0.75)},
                        {9, 100.009998, 0.009997}}};
  for (const Sampler sampler : {Sampler::automatic, Sampler::nuts}) {
    EXPECT_TRUE(is_ok_and_matches(sample<PriorsAlone>({}, {.sampler = sampler}).result, exact));
  }
}

// Data are read inside functions that only some passes run.
TERCET_MODEL(ReadsAnywhere, m) {
  Column twice = m.precompute(2, [&](int i) { return 2 * m.column("y")[i]; });
  Real a = m.parameter("a", centered(Uniform(-m.parameter("reach", Uniform(10, 11)), 20)));
  m.observe(twice, [&](int i) { return Normal(a + 4 * m.column("group")[i], 1); });
  auto shifted = a + m.column("y");
  m.derived("last", shifted[m.indices("group", 1)][1]);
}

TEST(Programs, DataAndParametersAreFoundByName) {
  const Fit fit = sample<ReadsAnywhere>(two_groups);
  EXPECT_TRUE(is_ok_and_matches(fit.result,
                                {.moments = {{1, -2, std::sqrt(0.5)}, {2, 1, std::sqrt(0.5)}}}));
}

TERCET_MODEL(NegativeScale, m) {
  m.observe(0, Normal(m.parameter("x", Normal(0, m.parameter("tau", Normal(0, 1)))), 1));
}

TEST(Programs, AnInvalidScaleStopsTheRun) {
  EXPECT_THROW(sample<NegativeScale>({}), std::runtime_error);
}

TERCET_MODEL(HalfOfANormal, m) {
  Real x = m.parameter("x", Uniform(-10, 10));
  m.exclude_if(x < 0);
  m.add(log(sqrt(x)) - 0.5 * log(x) + log_density(Normal(0, 1), x));
}

TEST(Programs, AnExcludedRegionMayBeNan) {
  const Exact exact = {std::log(0.5 / 20), {{0, std::sqrt(2 / pi), std::sqrt(1 - 2 / pi)}}};
  EXPECT_TRUE(is_ok_and_matches(sample<HalfOfANormal>({}).result, exact));
}

// Unit variances, but a sum that is pinned down and an alternating sum that is loose.
TERCET_MODEL(Stiff, m) {
  auto x = m.parameters("x", 1200, Flat());
  auto signs = m.precompute(x.size(), [](int i) { return i % 2 == 0 ? 1 : -1; });
  m.add(-0.5 *
        (dot(x, x) + 1000 * square(sum(x)) / x.size() - 0.99 * square(dot(signs, x)) / x.size()));
}

TEST(Programs, ALowRankMetricHandlesOverAThousandParameters) {
  const Fit fit = sample<Stiff, 1200>({}, {.sampler = Sampler::nuts, .ess = 2000});
  EXPECT_NE(fit.result.method.find("low-rank"), std::string::npos);
  EXPECT_LT(fit.result.statistic("gradients_per_draw"), 40);
  const double sd = std::sqrt(1 + (99 - 1000 / 1001.0) / 1200);
  EXPECT_TRUE(is_ok_and_matches(
      fit.result, {.moments = {{0, 0, sd}, {777, 0, sd}}, .most_relative_mcse = 0.03}));
}

TERCET_MODEL(Mean, m) { m.observe(m.column("y"), Normal(m.parameter("mean", Flat()), 1)); }

TEST(Programs, ThreadsShareALongVectorAndGiveTheSameDraws) {
  constexpr int rows = 300'001;
  std::vector<double> y(rows);
  for (int k = 0; k < rows; ++k) y[k] = k % 2 == 0 ? 2.0 * rows / (rows + 1) : 0;
  const Settings settings = {.chains = 4, .warmup = 150, .draws = 600};
  const Fit alone = sample<Mean>({{"y", {y}}}, settings, 1);
  const Fit shared = sample<Mean>({{"y", {y}}}, settings, 3);
  EXPECT_TRUE(
      std::ranges::equal(alone.result.draws.parameter(0), shared.result.draws.parameter(0)));
  EXPECT_TRUE(matches(shared.result,
                      {.moments = {{0, 1, 1 / std::sqrt(rows)}}, .most_relative_mcse = 0.05}));
}

// With one coefficient and a predictor of 1, the posterior is a one-dimensional integral.
TEST(Programs, LogisticRegressionMatchesQuadrature) {
  double sums[3] = {};
  for (int k = -2000; k <= 2000; ++k) {
    const double beta = 0.01 * k;
    const double density =
        0.01 *
        std::exp(3 * beta - 4 * std::log1p(std::exp(beta)) - beta * beta / 12.5 - half_log_two_pi) /
        2.5;
    for (int power = 0; power < 3; ++power) sums[power] += density * std::pow(beta, power);
  }
  const double mean = sums[1] / sums[0];
  const Exact exact = {std::log(sums[0]), {{0, mean, std::sqrt(sums[2] / sums[0] - mean * mean)}}};
  for (const Sampler sampler : {Sampler::nested, Sampler::nuts}) {
    EXPECT_TRUE(is_ok_and_matches(
        sample<Logistic>({{"X", {{1, 1, 1, 1}, 2, 1}}, {"y", {{1, 1, 0, 1}}}}, {.sampler = sampler})
            .result,
        exact));
  }
}

TERCET_MODEL(LongLoop, m) {
  Real x = m.parameter("x", Normal(0, 1));
  Real y = x;
  for (int k = m.integer("n"); k > 0; --k) y = 1.0 * y;
  m.observe(2.0, Normal(y, 1));
}

TEST(Programs, TheTapeGrowsUpToItsLimitAndThenFails) {
  const Settings settings = {.sampler = Sampler::nuts, .ess = 3000};
  const Fit fit = sample<LongLoop, 1, double>({{"n", {{3000}}}}, settings);
  EXPECT_TRUE(is_ok_and_matches(fit.result, {.moments = {{0, 1, std::sqrt(0.5)}}}));
  EXPECT_THROW((sample<LongLoop, 1, double>({{"n", {{6e6}}}}, settings)), std::length_error);
}

}  // namespace
}  // namespace tercet
