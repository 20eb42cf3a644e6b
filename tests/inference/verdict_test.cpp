#include <numeric>

#include "host/stats/chains.hpp"
#include "tests/samplers/hard_cases.hpp"

namespace tercet {
namespace {

std::vector<double> normal_draws(int count, u32 stream = 0) {
  std::vector<double> draws(count);
  Random(1, Purpose::resample, stream, 0).fill_normal(draws.data(), count);
  return draws;
}

bool passes(const std::vector<double>& draws, int chains) {
  return judge_chains(std::vector<std::string>{"x"}, std::vector{summarize_chains(draws, chains)})
      .empty();
}

TEST(Verdict, StuckChainsNeverPass) {
  std::vector<double> draws(4000, 1.5);
  EXPECT_FALSE(passes(draws, 4));
  std::fill_n(draws.begin(), 2000, 2.5);
  EXPECT_FALSE(passes(draws, 4));
}

TEST(Verdict, TinyUnitsDoNotLookStuck) {
  std::vector<double> draws = normal_draws(4000);
  for (double& draw : draws) draw *= 1e-30;
  EXPECT_TRUE(passes(draws, 4));
}

TEST(Verdict, OneChainPassesAndARampFails) {
  std::vector<double> draws = normal_draws(4000);
  EXPECT_TRUE(passes(draws, 1));
  std::iota(draws.begin(), draws.end(), 0);
  EXPECT_FALSE(passes(draws, 1));
}

TEST(Verdict, AllowsForChanceAmongThousandsOfParameters) {
  constexpr int parameters = 3000;
  std::vector<Marginal> marginals;
  marginals.reserve(parameters);
  for (int i = 0; i < parameters; ++i)
    marginals.push_back(summarize_chains(normal_draws(1200, i), 4));
  const std::vector<std::string> names(parameters, "x");
  EXPECT_GT(Worst(marginals).rhat.value, 1.01);
  EXPECT_TRUE(judge_chains(names, marginals).empty());
  marginals[7].rhat = 1.05;
  EXPECT_FALSE(judge_chains(names, marginals).empty());
}

TEST(Verdict, ALimitThatIsHitIsAFinding) {
  for (const Sampler sampler : {Sampler::automatic, Sampler::nuts, Sampler::ensemble}) {
    for (const u64 calls : {1, 50'000, 400'000}) {
      const Result result =
          units({1, 1, 1}).posterior.sample({.sampler = sampler, .ess = 1e6, .max_calls = calls});
      const auto names_the_limit = [](const Finding& each) {
        return wording_of(each).reason.find("limit of") != std::string::npos;
      };
      EXPECT_TRUE(std::ranges::any_of(result.findings, names_the_limit))
          << name_of(sampler) << calls;
      EXPECT_LT(result.likelihood_calls, 1'000'000U) << name_of(sampler) << calls;
    }
  }
}

TEST(Review, ReportsAnEdgeAndAnUnconstrainedParameter) {
  const FunctionPosterior posterior = {box(3, 0, 1),
                                       normal_density({1.02, 0.5, 0.5}, {0.05, 0.05, 100})};
  const Result result = posterior.sample({});
  EXPECT_TRUE(is_ok(result));
  EXPECT_EQ(result.at_prior_edge, std::vector<std::string>{"x0"});
  EXPECT_EQ(result.unconstrained, std::vector<std::string>{"x2"});
}

}  // namespace
}  // namespace tercet
