#include "host/samplers/ensemble/ladder.hpp"
#include "tests/samplers/hard_cases.hpp"

namespace tercet {
namespace {

TEST(Ensemble, JumpsWeighModes) {
  for (const HardCase& hard : {unequal_modes(), egg_box(), needle_on_a_floor()}) {
    const Result result = hard.posterior.sample({.sampler = Sampler::ensemble});
    EXPECT_EQ(result.statistic("temperatures"), 1);
    EXPECT_TRUE(is_ok_and_matches(result, hard.exact)) << hard;
  }
}

TEST(Ensemble, TemperingWeighsModes) {
  for (const HardCase& hard : {unequal_modes(), mostly_excluded()}) {
    const Result result = hard.posterior.sample({.ess = 5000, .tempering = true});
    EXPECT_GT(result.statistic("temperatures"), 1);
    EXPECT_TRUE(is_ok_and_matches(result, hard.exact)) << hard;
  }
}

// With more parameters than a survey takes, there is no mixture to jump with.
TEST(Ensemble, TempersByItselfWhereItIsNeeded) {
  constexpr int dim = 13;
  std::vector<Prior> priors(dim, normal(0, 1));
  priors[0] = uniform(-10, 10);
  const auto two_modes = mix(1, 0.8, normal_density({-5}, {0.5}), 0.2, normal_density({5}, {0.5}));
  const auto log_like = [&](const double* x, double* gradient) {
    if (gradient != nullptr) std::fill_n(gradient, dim, 0.0);
    return two_modes(x, gradient);
  };
  const Result result =
      FunctionPosterior{priors, log_like}.sample({.sampler = Sampler::ensemble, .ess = 1000});
  EXPECT_GT(result.statistic("temperatures"), 1);
  EXPECT_TRUE(is_ok_and_matches(result, {.moments = {{1, 0, 1}}, .mode_weights = {0.8, 0.2}}));
}

TEST(Ensemble, TheLadderCrowdsWhereSwapsAreRefused) {
  const std::vector<double> betas =
      respace_ladder(std::vector{1.0, 0.25, 0.1, 0.0}, std::vector{0.8, 0.2, 0.2});
  ASSERT_GE(betas.size(), 4U);
  EXPECT_EQ(betas.front(), 1);
  EXPECT_GT(betas[1], 0.25);
  EXPECT_EQ(betas.back(), 0);
  EXPECT_TRUE(std::ranges::is_sorted(betas, std::greater()));
}

}  // namespace
}  // namespace tercet
