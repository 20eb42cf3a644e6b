#include "host/stats/chains.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>
#include <stdexcept>
#include <utility>
#include <vector>

#include "host/stats/mixing.hpp"
#include "kernels/reductions/moments.hpp"
#include "tests/stats/synthetic.hpp"

namespace tercet {
namespace {

using synthetic::autoregressive;

TEST(Chains, RecoverTheErrorsOfAnAutoregression) {
  constexpr double count = 32 * 4000;
  for (const double r : {-0.5, 0.0, 0.8}) {
    const Marginal m = summarize_chains(autoregressive(32, 4000, r), 32);
    const double tau = (1 + r) / (1 - r);
    const double mcse_sd = std::sqrt((1 + r * r) / (1 - r * r) / (2 * count));
    // Sokal: summing M lags gives a relative error of sqrt(4 M / N); M is at most about 40.
    const double relative_error = std::sqrt(4 * 40 / count);
    EXPECT_NEAR(m.tau / tau, 1, 4 * relative_error);
    EXPECT_NEAR(m.mcse / std::sqrt(tau / count), 1, 2 * relative_error);
    EXPECT_NEAR(m.mcse_sd / mcse_sd, 1, 2 * relative_error);
    EXPECT_NEAR(m.mean, 0, 4 * m.mcse);
    EXPECT_NEAR(m.sd, 1, 4 * m.mcse_sd);
    EXPECT_LT(m.rhat, 1.01);
  }
}

TEST(Chains, OffsetAndUnitChangeNothing) {
  const std::vector<double> draws = autoregressive(4, 1000, 0.5);
  const Marginal plain = summarize_chains(draws, 4);
  for (const auto& [offset, unit] : std::vector<std::pair<double, double>>{
           {0, 1e-30}, {0, 1e30}, {0, 1e-200}, {0, 1e200}, {2460000.123456, 1e-5}}) {
    std::vector<double> moved = draws;
    for (double& x : moved) x = offset + unit * x;
    const Marginal m = summarize_chains(moved, 4);
    EXPECT_NEAR((m.mean - offset) / unit, plain.mean, 1e-4);
    EXPECT_NEAR(m.sd / unit, plain.sd, 1e-4);
    EXPECT_NEAR(m.mcse / unit / plain.mcse, 1, 1e-3);
    EXPECT_NEAR(m.mcse_sd / unit / plain.mcse_sd, 1, 1e-3);
    EXPECT_NEAR(m.ess_bulk / plain.ess_bulk, 1, 1e-3);
    EXPECT_NEAR(m.ess_tail / plain.ess_tail, 1, 1e-2);
    EXPECT_NEAR(m.rhat, plain.rhat, 1e-4);
  }
}

TEST(Chains, ConstantChainsHaveNoEffectiveDraws) {
  std::vector<double> draws(8 * 101, 0.1);
  const Marginal together = summarize_chains(draws, 8);
  EXPECT_EQ(together.mean, 0.1);
  EXPECT_EQ(together.sd, 0);
  EXPECT_EQ(together.ess_bulk, 0);
  EXPECT_EQ(together.ess_tail, 0);
  EXPECT_TRUE(std::isnan(together.rhat));

  for (int i = 0; i < 8 * 101; ++i) draws[i] = 0.1 * std::floor(i / 101.0);
  for (const int chains_per_group : {1, 8}) {
    const Marginal apart = summarize_chains(draws, 8, chains_per_group);
    EXPECT_EQ(apart.ess_bulk, 0);
    EXPECT_EQ(apart.ess_tail, 0);
    EXPECT_TRUE(std::isinf(apart.rhat));
  }
}

TEST(Chains, OneChainIsJudgedByItsHalves) {
  std::vector<double> draws = autoregressive(1, 4000);
  EXPECT_LT(summarize_chains(draws, 1).rhat, 1.01);
  for (int t = 0; t < 4000; ++t) draws[t] = t;
  const Marginal ramp = summarize_chains(draws, 1);
  EXPECT_GT(ramp.rhat, 1.5);
  EXPECT_LT(ramp.ess_bulk, 10);
}

TEST(Chains, FoldingSeesAChainOfAnotherWidth) {
  std::vector<double> draws = autoregressive(4, 1000);
  for (int t = 0; t < 1000; ++t) draws[t] *= 3;
  EXPECT_GT(summarize_chains(draws, 4).rhat, 1.1);
}

TEST(Chains, GroupsPoolInRhatOnly) {
  std::vector<double> draws = autoregressive(128, 100, 0.9);
  const Marginal single = summarize_chains(draws, 128);
  EXPECT_GT(single.rhat, 1.1);
  for (const int chains_per_group : {64, 128}) {
    const Marginal pooled = summarize_chains(draws, 128, chains_per_group);
    EXPECT_LT(pooled.rhat, 1.02);
    EXPECT_EQ(pooled.ess_bulk, single.ess_bulk);
    EXPECT_EQ(pooled.ess_tail, single.ess_tail);
    EXPECT_EQ(pooled.mcse, single.mcse);
  }
  for (int i = 0; i < 64 * 100; ++i) draws[i] += 2;
  EXPECT_GT(summarize_chains(draws, 128, 64).rhat, 1.2);
}

double mean_of(std::span<const double> values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / values.size();
}

double variance_of(std::span<const double> values) {
  const double mean = mean_of(values);
  double squares = 0;
  for (const double value : values) squares += (value - mean) * (value - mean);
  return squares / (values.size() - 1);
}

// Chains that still remember the point at which their superchain began.
std::vector<double> superchains(int groups, int chains_per_group, int length, double memory) {
  std::vector<double> draws = autoregressive(groups * chains_per_group, length, 0.3);
  synthetic::Random random(2);
  for (auto first = draws.begin(); first != draws.end(); first += chains_per_group * length) {
    const double shift = memory * random.normal();
    std::for_each_n(first, chains_per_group * length, [&](double& x) { x += shift; });
  }
  return draws;
}

// Margossian et al. (arXiv:2110.13017): sqrt(1 + B / W), where B is the variance of the
// superchains' means, and W the mean over superchains of the variances between and within their
// chains. Here the first and the second halves of a group are two superchains.
TEST(Chains, PooledRhatIsTheNestedRhatOfTheHalves) {
  constexpr int groups = 128;
  constexpr int members = 16;
  constexpr int half = 50;
  for (const double memory : {0.0, 0.2, 1.0}) {
    const std::vector<double> draws = superchains(groups, members, 2 * half, memory);
    std::vector<double> means;
    std::vector<double> variances;
    for (int superchain = 0; superchain < 2 * groups; ++superchain) {
      std::vector<double> chain_means;
      std::vector<double> chain_variances;
      for (int member = 0; member < members; ++member) {
        const int chain = superchain / 2 * members + member;
        const auto own = std::span(draws).subspan((2 * chain + superchain % 2) * half, half);
        chain_means.push_back(mean_of(own));
        chain_variances.push_back(variance_of(own));
      }
      means.push_back(mean_of(chain_means));
      variances.push_back(variance_of(chain_means) + mean_of(chain_variances));
    }
    const double ratio = variance_of(means) / mean_of(variances);

    diagnostics::HalfChains halves(host_device(), groups * members, 2 * half);
    const diagnostics::Series plain = {[&] {
      halves.assign(ScaledDeviation{draws.data(), 0, 1, 0});
    }};
    const double rhat = measure_mixing(halves, {&plain, 1}, members).front().rhat;
    // The paper leaves out the term -1 / draws, and its divisors make W larger by under 1 / half.
    const double pooled_ratio = rhat * rhat - 1 + 1.0 / (members * half);
    EXPECT_GT(pooled_ratio / ratio, 1) << memory;
    EXPECT_LT(pooled_ratio / ratio, 1 + 1.5 / half) << memory;
  }
}

TEST(Chains, TheScatterOfManyGroupsLimitsTheEss) {
  constexpr int groups = 128;
  constexpr int members = 64;
  constexpr int length = 40;
  constexpr double count = groups * members * length;
  constexpr double tau = 1.3 / 0.7;
  const std::vector<double> forgetful = superchains(groups, members, length, 0);
  EXPECT_EQ(summarize_chains(forgetful, groups * members, members).ess_bulk,
            summarize_chains(forgetful, groups * members, groups * members).ess_bulk);

  // Too little for R-hat or the autocorrelations to notice.
  constexpr double memory = 0.08;
  const std::vector<double> draws = superchains(groups, members, length, memory);
  const double true_error = std::sqrt(memory * memory / groups + tau / count);
  const double doubt = 4 / std::sqrt(2.0 * groups);
  const Marginal guarded = summarize_chains(draws, groups * members, members);
  EXPECT_LT(guarded.rhat, 1.01);
  EXPECT_NEAR(guarded.mcse / true_error, 1, doubt);
  EXPECT_NEAR(1 / std::sqrt(guarded.ess_bulk) / true_error, 1, doubt);
  // Sixteen groups are too few to judge.
  EXPECT_LT(summarize_chains(draws, groups * members, 8 * members).mcse, true_error / 2);
}

TEST(Chains, TheMiddleDrawsOfOddChainsCountInTheQuantiles) {
  for (const int length : {1, 3, 5, 51}) {
    const std::vector<double> draws = autoregressive(20, length);
    const Marginal odd = summarize_chains(draws, 20);
    const Marginal even = summarize_chains(draws, 10);
    for (const auto figure : {&Marginal::q05, &Marginal::q50, &Marginal::q95, &Marginal::mean})
      EXPECT_EQ(odd.*figure, even.*figure) << length;
  }
}

TEST(Chains, VeryShortChainsStillShowTheirCorrelation) {
  for (int length = 4; length < 12; ++length) {
    EXPECT_GT(summarize_chains(autoregressive(256, length, 0.99), 256).tau, 2) << length;
  }
}

TEST(Chains, FewerThanFourDrawsGiveOnlyEstimates) {
  for (int length = 0; length < 4; ++length) {
    const Marginal m = summarize_chains(autoregressive(2, length), 2);
    EXPECT_EQ(std::isfinite(m.mean), length > 0);
    for (const double figure : {m.rhat, m.ess_bulk, m.ess_tail, m.mcse, m.mcse_sd, m.tau}) {
      EXPECT_TRUE(std::isnan(figure));
    }
  }
}

TEST(Chains, BadInputGivesNoFigures) {
  std::vector<double> draws = autoregressive(4, 10);
  EXPECT_THROW(summarize_chains(draws, 0), std::invalid_argument);
  EXPECT_THROW(summarize_chains(draws, 3), std::invalid_argument);
  EXPECT_THROW(summarize_chains(draws, 4, 3), std::invalid_argument);
  draws[7] = not_applicable;
  EXPECT_TRUE(std::isnan(summarize_chains(draws, 4).ess_bulk));
}

}  // namespace
}  // namespace tercet
