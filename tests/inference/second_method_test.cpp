// Posteriors on which one method alone is wrong, or which have no ordinary answer.
#include "host/base/input_error.hpp"
#include "host/stats/agreement.hpp"
#include "tests/samplers/hard_cases.hpp"

namespace tercet {
namespace {

bool has_rule(const Result& result, Rule rule) {
  return std::ranges::count(result.findings, rule, &Finding::rule) > 0;
}

bool has_note(const Result& result, std::string_view words) {
  return std::ranges::any_of(
      result.notes, [&](const std::string& note) { return note.find(words) != std::string::npos; });
}

TEST(SecondMethod, FindsTheThinRidgeThatChainsLose) {
  const FunctionPosterior ridge = {
      {flat(0, 1), flat(0, 1)},
      mix(2, 0.99, normal_density({0, 0}, {1, 1}), 0.01, normal_density({0, 0}, {5, 0.1}))};
  const Exact exact = {.moments = {{0, 0, std::sqrt(1.24)}}};
  EXPECT_TRUE(is_ok_and_matches(ridge.sample({}), exact));
  const Result chains = ridge.sample({.sampler = Sampler::nuts});
  EXPECT_TRUE(!chains.findings.empty() || matches(chains, exact));
}

TEST(SecondMethod, WhatChainsNeverReachedCountsAsError) {
  // A tenth of the weight lies at -3 and 3, and the chains saw only -1 and 1.
  const std::vector<double> values = {-3, -1, 1, 3};
  const std::vector<double> weights = {0.05, 0.45, 0.45, 0.05};
  const ChainErrors lost(values, weights, std::vector{-1.0, 1.0}, infinity());
  EXPECT_NEAR(lost.floor.mcse_sd, 0.1 * (9 - 1.8) / (2 * std::sqrt(1.8)), 1e-12);
  EXPECT_EQ(ChainErrors(values, weights, values, infinity()).floor.mcse_sd, 0);
}

TEST(SecondMethod, TheSummarySaysWhetherThereWasOne) {
  const FunctionPosterior posterior = offset("", 0).posterior;
  const Result checked = posterior.sample({.sampler = Sampler::nuts});
  EXPECT_TRUE(has_note(checked, "Checked by a second method"));
  EXPECT_TRUE(has_note(checked, "A mode could still hide"));
  EXPECT_TRUE(
      has_note(posterior.sample({.sampler = Sampler::nuts, .classic = true}), "No second method"));
}

HardCase among_bystanders(int dim) {
  const std::vector<double> zeros(dim, 0);
  const std::vector<double> ones(dim, 1);
  std::vector<double> means = zeros;
  std::vector<double> sds = ones;
  means[0] = 6;
  sds[0] = 0.01;
  return {"",
          {box(dim, -10, 10),
           mix(dim, 0.6, normal_density(zeros, ones), 0.4, normal_density(means, sds))},
          {-dim * std::log(20), {}, {0.6, 0.4}}};
}

TEST(ModeSearch, FindsANarrowModeAmongManyParameters) {
  const HardCase hard = among_bystanders(30);
  EXPECT_TRUE(is_ok_and_matches(hard.posterior.sample({}), hard.exact));
  EXPECT_FALSE(hard.posterior.sample({.sampler = Sampler::nuts}).findings.empty());
}

// Half of the second mode lies beyond the wall, which most climbs meet far from its top.
TEST(ModeSearch, FollowsAWallToAMode) {
  constexpr int dim = 12;
  std::vector<double> sds(dim, 0.5);
  sds[0] = 0.05;
  const auto both = mix(dim, 1, normal_density(std::vector(dim, -3.0), sds), 1,
                        normal_density(std::vector(dim, 2.0), sds));
  const auto log_like = [both](const double* x, double* gradient) {
    return x[0] + x[1] + x[2] + x[3] < 8 ? both(x, gradient) : -infinity();
  };
  for (const bool has_gradient : {false, true}) {
    const FunctionPosterior posterior = {box(dim, -10, 10), log_like, false, has_gradient};
    EXPECT_TRUE(is_ok_and_matches(posterior.sample({}),
                                  {std::log(1.5) - dim * std::log(20), {}, {2.0 / 3, 1.0 / 3}}));
  }
}

TEST(ModeSearch, StartsWhereTheUserSays) {
  // The possible region is a ten-billionth of the prior.
  const auto log_like = [unit = normal_density({3, 4}, {1e-6, 1e-6})](const double* x,
                                                                      double* gradient) {
    return std::hypot(x[0] - 3, x[1] - 4) < 1e-4 ? unit(x, gradient) : -1e300;
  };
  const FunctionPosterior posterior = {box(2, -10, 10), log_like};
  EXPECT_NE(error_of(posterior, {}).find("stand for -inf"), std::string::npos);
  EXPECT_TRUE(is_ok_and_matches(posterior.sample({.init = {"x0=3,x1=4"}}),
                                {-2 * std::log(20), {{0, 3, 1e-6}}}));
  EXPECT_THROW(posterior.sample({.init = {"x0=30"}}), InputError);
  EXPECT_THROW(posterior.sample({.init = {"y=3"}}), InputError);
}

TEST(Overflow, IsARejectionThatIsCounted) {
  // Of 40 rows, whose squares sum to 40, with the sd exp(s).
  const auto log_like = [](const double* s, double* gradient) {
    const double sd = std::exp(s[0]);
    if (gradient != nullptr) gradient[0] = 40 / (sd * sd) - 40;
    return -20 / (sd * sd) - 40 * std::log(sd);
  };
  const FunctionPosterior posterior = {{student(1, 0, 10)}, log_like};
  for (const Sampler sampler : {Sampler::automatic, Sampler::nuts, Sampler::ensemble}) {
    const Result result = posterior.sample({.sampler = sampler});
    // -2 s is nearly the log of a gamma variable of shape and rate 20.
    EXPECT_TRUE(is_ok_and_matches(result, {.moments = {{0, 0.0126, 0.1132}}}));
    EXPECT_GT(result.statistic("overflows"), 0);
  }
}

TEST(Tails, AnImproperPosteriorIsNamedAndHasNoErrors) {
  const auto log_like = [](const double* x, double* gradient) {
    if (gradient != nullptr) gradient[0] = 1 / (1 + std::exp(x[0]));
    return std::min(x[0], 0.0) - std::log1p(std::exp(-std::abs(x[0])));
  };
  const Result result = FunctionPosterior{{flat(0, 1)}, log_like}.sample({});
  EXPECT_TRUE(has_rule(result, Rule::improper));
  EXPECT_TRUE(std::isnan(result.marginals[0].mcse));
}

TEST(Tails, ACauchyPosteriorHasQuantilesAndNoErrorOfItsMean) {
  const auto log_like = [](const double* x, double* gradient) {
    if (gradient != nullptr) gradient[0] = -2 * x[0] / (1 + x[0] * x[0]);
    return -std::log1p(x[0] * x[0]);
  };
  const Result result = FunctionPosterior{{flat(0, 1)}, log_like}.sample({});
  const Marginal& marginal = result.marginals[0];
  EXPECT_TRUE(is_ok(result));
  EXPECT_TRUE(std::isnan(marginal.mcse) && std::isnan(marginal.sd));
  EXPECT_NEAR(0.5 + std::atan(marginal.q95) / std::numbers::pi, 0.95,
              allowed_errors * std::sqrt(0.0475 / marginal.ess_tail));
}

}  // namespace
}  // namespace tercet
