#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "host/stats/modes.hpp"
#include "tests/stats/synthetic.hpp"

namespace tercet {
namespace {

using synthetic::Cloud;

Labels on_host(const std::vector<int>& labels) {
  return {{host_device(), labels}, std::ranges::max(labels) + 1};
}

std::vector<Mode> summarize_labels(const std::vector<int>& labels, int chains) {
  Cloud cloud;
  for (const int label : labels) cloud.add({static_cast<double>(label)});
  return summarize_modes(cloud.view(), on_host(labels), chains);
}

TEST(ModeSummary, IndependentPointsHaveBinomialErrorsAndEmptyModesVanish) {
  std::vector<int> labels(100, 0);
  labels.resize(1000, 2);
  const std::vector<Mode> modes = summarize_labels(labels, 0);
  ASSERT_EQ(modes.size(), 2U);
  EXPECT_NEAR(modes[0].weight, 0.9, 1e-12);
  EXPECT_EQ(modes[0].center[0], 2);
  for (const Mode& mode : modes) EXPECT_NEAR(mode.weight_err, std::sqrt(0.09 / 1000), 1e-12);
}

TEST(ModeSummary, ChainErrorsFollowATwoStateChain) {
  constexpr int count = 16 * 20000;
  constexpr double enter = 0.02;
  constexpr double leave = 0.08;
  synthetic::Random random;
  std::vector<int> labels(count);
  for (int i = 1; i < count; ++i) {
    labels[i] = random.uniform() < (labels[i - 1] == 1 ? 1 - leave : enter) ? 1 : 0;
  }
  const double tau = 2 / (enter + leave) - 1;
  const double error = std::sqrt(0.2 * 0.8 * tau / count);
  const Mode minor = summarize_labels(labels, 16).back();
  EXPECT_NEAR(minor.weight, 0.2, 4 * error);
  // Sokal: the root of a sum over M = 100 lags has a relative error of sqrt(M / N).
  EXPECT_NEAR(minor.weight_err / error, 1, 4 * std::sqrt(100.0 / count));
}

TEST(ModeSummary, ChainsThatNeverCrossSayNothingAboutWeights) {
  std::vector<int> labels(512 * 20, 0);
  labels.resize(1024 * 20, 1);
  EXPECT_EQ(count_crossings(on_host(labels), 1024), 0U);
  EXPECT_NEAR(summarize_labels(labels, 1024)[0].weight_err, 0.5, 1e-12);
  labels[5] = 1;
  EXPECT_EQ(count_crossings(on_host(labels), 1024), 2U);
  EXPECT_GT(summarize_labels(labels, 1024)[0].weight_err, 0.2);
}

TEST(ModeSummary, StraysAreLeftOutOfACentreAndWidth) {
  Cloud nodes;
  for (int i = -70; i <= 70; ++i) {
    nodes.add({i / 10.0}, std::exp(-i * i / 200.0) / std::sqrt(200 * std::numbers::pi));
  }
  nodes.add({200}, 1e-5);
  std::vector<int> labels(nodes.weights.size(), 0);
  const std::vector<Mode> alone = summarize_modes(nodes.view(), on_host(labels), 0);
  ASSERT_EQ(alone.size(), 1U);
  EXPECT_EQ(alone[0].weight, 1);
  EXPECT_EQ(alone[0].weight_err, 0);
  EXPECT_NEAR(alone[0].sd[0], 1, 1e-9);

  for (int k = 1; k <= 20; ++k) {
    nodes.add({50.0 * k}, 0.01);
    labels.push_back(0);
  }
  nodes.add({-500}, 0.1);
  labels.push_back(1);
  const Mode clipped = summarize_modes(nodes.view(), on_host(labels), 0).front();
  EXPECT_NEAR(clipped.center[0], 0, 1e-9);
  EXPECT_NEAR(clipped.sd[0], 1, 1e-9);
}

}  // namespace
}  // namespace tercet
