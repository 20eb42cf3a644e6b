#include "problems/sinusoid/frequency_range.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <vector>

#include "kernels/random.hpp"

namespace tercet {
namespace {

std::vector<double> even_times(int count, double start, double step) {
  std::vector<double> times(count);
  for (int i = 0; i < count; ++i) times[i] = start + i * step;
  return times;
}

// From 0 to `span`, unsorted.
std::vector<double> random_times(int count, double span) {
  Random random(1, Purpose::start, 0, 0);
  std::vector<double> times = {span, 0};
  for (int i = 2; i < count; ++i) times.push_back(span * random.uniform());
  return times;
}

TEST(DefaultFrequencies, EvenSamplingStopsAtNyquist) {
  const auto range = default_frequency_range(even_times(101, 2'450'000, 2));
  EXPECT_DOUBLE_EQ(range.low, 0.5 / 200);
  EXPECT_DOUBLE_EQ(range.high, 0.25);
}

TEST(DefaultFrequencies, SeesALatticeThroughGapsRepeatsAndRounding) {
  std::vector<double> times = even_times(200, 0, 1.0 / 3);
  times.erase(times.begin() + 20, times.begin() + 150);
  times.push_back(times[5]);
  for (double& time : times) time = std::round(time * 1e4) / 1e4;
  EXPECT_NEAR(default_frequency_range(times).high, 1.5, 1e-4);
}

TEST(DefaultFrequencies, UnevenSamplingReachesPeriodsOfAnHour) {
  const auto range = default_frequency_range(random_times(100, 2000));
  EXPECT_DOUBLE_EQ(range.low, 0.5 / 2000);
  EXPECT_DOUBLE_EQ(range.high, 24);
}

TEST(DefaultFrequencies, DenseSamplingReachesHigher) {
  EXPECT_NEAR(default_frequency_range(even_times(500, 0, 0.001)).high, 500, 1e-6);
  // Random gaps are exponential, so their upper quartile is ln 4 mean gaps, to 6% from 500 of them.
  const double expected = 500 / std::log(4);
  EXPECT_NEAR(default_frequency_range(random_times(500, 0.5)).high, expected, 5 * 0.06 * expected);
}

TEST(DefaultFrequencies, TimesInSecondsKeepTheScanAffordable) {
  EXPECT_LE(default_frequency_range(random_times(100, 1e8)).high * 1e8, 1e6);
}

TEST(DefaultFrequencies, TwoTimesGiveARange) {
  for (const double gap : {1e-9, 1.0, 1e12}) {
    const auto range = default_frequency_range({gap, 0, 0});
    EXPECT_TRUE(0 < range.low && range.low < range.high && std::isfinite(range.high)) << gap;
  }
}

}  // namespace
}  // namespace tercet
