#include <gtest/gtest.h>

#include <cmath>
#include <stdexcept>
#include <vector>

#include "host/stats/modes.hpp"
#include "tests/stats/shapes.hpp"

namespace tercet {
namespace {

using synthetic::Cloud;

void expect_mode_counts(const std::vector<synthetic::Shape>& shapes) {
  for (const synthetic::Shape& shape : shapes) {
    synthetic::Random random;
    EXPECT_EQ(ModePartition(shape.draw(random).view()).size(), shape.modes) << shape.name;
  }
}

TEST(ModePartition, LeavesUnimodalShapesWhole) {
  expect_mode_counts(synthetic::unimodal_shapes(20000));
}

TEST(ModePartition, FindsEveryMode) { expect_mode_counts(synthetic::multimodal_shapes(20000)); }

TEST(ModePartition, LabelsFreshDrawsOfAPeriodSearch) {
  synthetic::Random random;
  const ModePartition partition(synthetic::weighted_period_search(random).view());
  const Cloud fresh = synthetic::weighted_period_search(random);
  const std::vector<Mode> modes = summarize_modes(fresh.view(), partition.label(fresh.view()), 0);
  ASSERT_EQ(modes.size(), 4U);
  const double error = 0.001 / std::sqrt(11000);  // Each alias has that many effective draws.
  for (std::size_t k = 0; k < modes.size(); ++k) {
    EXPECT_NEAR(modes[k].weight, synthetic::alias_weights[k], 4 * modes[k].weight_err);
    EXPECT_NEAR(modes[k].center[0], synthetic::alias_frequencies[k], 4 * error);
    EXPECT_NEAR(modes[k].sd[0], 0.001, 4 * error / std::sqrt(2));
  }
}

TEST(ModePartition, DegenerateCloudsAreOneMode) {
  EXPECT_EQ(ModePartition(PointCloud{}).size(), 1);
  Cloud cloud;
  for (int i = 0; i < 100; ++i) cloud.add({1, 2});
  const ModePartition partition(cloud.view());
  EXPECT_EQ(partition.label(cloud.view()).values.download(), std::vector<int>(100, 0));
  cloud.weights.assign(100, 0);
  EXPECT_EQ(ModePartition(cloud.view()).size(), 1);

  EXPECT_THROW(partition.label(PointCloud{}), std::invalid_argument);
  cloud.weights.pop_back();
  EXPECT_THROW(partition.label(cloud.view()).values.download(), std::invalid_argument);
}

}  // namespace
}  // namespace tercet
