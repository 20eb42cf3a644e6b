#include "host/diagnostics/chains.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <stdexcept>
#include <utility>
#include <vector>

#include "tests/diagnostics/synthetic.hpp"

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
