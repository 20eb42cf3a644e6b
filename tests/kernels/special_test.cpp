#include "kernels/special.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <numbers>

namespace tercet {
namespace {

TEST(SincosTurns, MatchesLongDoubleOverSeveralTurns) {
  for (int i = -30'000; i <= 30'000; ++i) {
    const double turns = i / 10'000.0;
    const long double angle = 2 * std::numbers::pi_v<long double> * turns;
    const auto [sine, cosine] = sincos_turns(turns);
    ASSERT_NEAR(sine, std::sin(angle), 2e-15) << turns;
    ASSERT_NEAR(cosine, std::cos(angle), 2e-15) << turns;
  }
}

TEST(SincosTurns, WholeTurnsDropOutExactly) {
  for (const double whole : {1.0, -7.0, 2'450'000.0, 0x1p40}) {
    for (const double part : {0.0, 0.125, -0.3125, 0.4375}) {
      EXPECT_EQ(sincos_turns(whole + part).sine, sincos_turns(part).sine);
      EXPECT_EQ(sincos_turns(whole + part).cosine, sincos_turns(part).cosine);
    }
  }
  EXPECT_EQ(sincos_turns(1e300).cosine, 1);
}

TEST(NormalQuantile, GivesTheTabulatedValues) {
  EXPECT_NEAR(normal_quantile(0.5), 0, 1e-15);
  EXPECT_NEAR(normal_quantile(0.975), 1.959963984540054, 1e-14);
  EXPECT_NEAR(normal_quantile(0.001), -3.090232306167813, 1e-14);
}

TEST(NormalQuantile, InvertsTheCdfFarIntoTheLowerTail) {
  for (int i = -3700; i <= 200; ++i) {
    const double x = i / 100.0;
    const double probability = 0.5L * std::erfc(-x / std::numbers::sqrt2_v<long double>);
    ASSERT_NEAR(normal_quantile(probability), x, 1e-14 * (1 + std::abs(x)));
  }
}

TEST(NormalQuantile, IsOddAndFiniteAtTheEnds) {
  for (const double tail : {0.25, 0x1p-20, 0x1p-53, 0.0}) {
    EXPECT_EQ(normal_quantile(1 - tail), -normal_quantile(tail));
    EXPECT_TRUE(std::isfinite(normal_quantile(tail)));
  }
}

}  // namespace
}  // namespace tercet
