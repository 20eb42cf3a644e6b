#include "host/stats/weighted.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <vector>

#include "tests/stats/synthetic.hpp"

namespace tercet {
namespace {

using Values = std::vector<double>;

TEST(Weighted, KishEssIgnoresTheUnitOfWeight) {
  for (const double unit : {1e-200, 1.0, 1e200}) {
    EXPECT_NEAR(kish_ess(Values{unit, 0, 3 * unit}), 1.6, 1e-12);
  }
  EXPECT_EQ(kish_ess(Values{0, 0}), 0);
  EXPECT_EQ(kish_ess({}), 0);
}

TEST(Weighted, QuotedErrorsMatchTheScatterOfRepeats) {
  constexpr int repeats = 400;
  synthetic::Random random;
  double mean_chi2 = 0;
  double sd_chi2 = 0;
  Values draws(1000);
  Values weights(draws.size());
  for (int repeat = 0; repeat < repeats; ++repeat) {
    for (std::size_t i = 0; i < draws.size(); ++i) {  // N(1, sd 2) proposes for N(0, 1).
      const double z = random.normal();
      draws[i] = 1 + 2 * z;
      weights[i] = std::exp((z * z - draws[i] * draws[i]) / 2);
    }
    const Marginal m = summarize_weighted(draws, weights);
    mean_chi2 += std::pow(m.mean / m.mcse, 2) / repeats;
    sd_chi2 += std::pow((m.sd - 1) / m.mcse_sd, 2) / repeats;
  }
  EXPECT_NEAR(mean_chi2, 1, 4 * std::sqrt(2.0 / repeats));
  EXPECT_NEAR(sd_chi2, 1, 4 * std::sqrt(2.0 / repeats));
}

TEST(Weighted, RepeatedQuadratureNodesGiveANarrowNormal) {
  constexpr double date = 2460000.123456;
  constexpr double sd = 1e-5;
  Values nodes;
  Values weights;
  for (const double row_weight : {1.0, 5.0, 0.1}) {
    for (int i = -160; i <= 160; ++i) {
      const double z = i / 20.0;
      nodes.push_back(date + sd * z);
      weights.push_back(row_weight * std::exp(-z * z / 2));
    }
  }
  const Marginal m = summarize_weighted(nodes, weights);
  EXPECT_NEAR(m.mean, date, 1e-4 * sd);
  EXPECT_NEAR(m.sd, sd, 1e-4 * sd);
  EXPECT_NEAR(m.q05, date - 1.644854 * sd, 1e-3 * sd);
  EXPECT_NEAR(m.q50, date, 1e-3 * sd);
  EXPECT_NEAR(m.q95, date + 1.644854 * sd, 1e-3 * sd);
}

TEST(Weighted, DrawsOfNoWeightDoNotCount) {
  const Marginal m = summarize_weighted(Values{not_applicable, 3, 1e300}, Values{0, 2, 0});
  for (const double figure : {m.mean, m.q05, m.q50, m.q95}) EXPECT_EQ(figure, 3);
  EXPECT_EQ(m.sd, 0);
  EXPECT_EQ(m.ess_bulk, 1);
  EXPECT_TRUE(std::isnan(summarize_weighted(Values{1, 2}, Values{0, 0}).mean));
  EXPECT_THROW(summarize_weighted(Values{1, 2}, Values{1}), std::invalid_argument);
}

TEST(ParetoK, EqualWeightsAreAPerfectTail) {
  Values weights(1000, 0.1);
  EXPECT_EQ(pareto_k(weights), -1);
  for (int i = 0; i < 1000; i += 100) weights[i] = std::nextafter(0.1, 1.0);
  EXPECT_EQ(pareto_k(weights), -1);
  for (const int nonzero : {30, 110, 5000}) {
    weights.assign(nonzero, 0.1);
    weights.resize(10000);
    EXPECT_LT(pareto_k(weights), 0) << nonzero;
  }
}

TEST(ParetoK, IsInfiniteWithoutATailToFit) {
  Values weights(1000);
  EXPECT_TRUE(std::isinf(pareto_k(weights)));
  weights[3] = 1;
  EXPECT_TRUE(std::isinf(pareto_k(weights)));
  EXPECT_TRUE(std::isinf(pareto_k({})));
}

TEST(Resample, PicksEachIndexWithinOneOfItsShare) {
  const Values weights{0, 3, 0, 0.5, 6.5, 0};
  for (const double offset : {1e-300, 0.37, std::nextafter(1.0, 0.0)}) {
    const std::vector<std::size_t> picks = resample(weights, 77, offset);
    ASSERT_EQ(picks.size(), 77U);
    EXPECT_TRUE(std::is_sorted(picks.begin(), picks.end()));
    for (std::size_t i = 0; i < weights.size(); ++i) {
      const auto copies = static_cast<double>(std::count(picks.begin(), picks.end(), i));
      EXPECT_LT(std::abs(copies - 7.7 * weights[i]), 1);
    }
  }
  EXPECT_THROW(resample(Values{0, 0}, 1, 0.5), std::invalid_argument);
}

}  // namespace
}  // namespace tercet
