#include "kernels/random.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <set>

#include "tests/support/statistics.hpp"

namespace tercet {
namespace {

std::vector<double> draws_of(const std::function<double(Random&)>& draw) {
  Random random(1, Purpose::start, 0, 0);
  std::vector<double> draws(50'000);
  for (double& value : draws) value = draw(random);
  return draws;
}

double uniform_cdf(double x) { return x; }
double gaussian_cdf(double x) { return 0.5 + 0.5 * std::erf(x / std::sqrt(2.0)); }

// The vectors that are published with Random123.
TEST(Philox, GivesTheKnownAnswers) {
  const PhiloxBlock zeros = philox(0, 0, 0, 0, 0);
  EXPECT_EQ(zeros.low, 0xe169c58d'6627e8d5);
  EXPECT_EQ(zeros.high, 0x9b00dbd8'bc57ac4c);
  const PhiloxBlock ones = philox(~0U, ~0U, ~0U, ~0U, ~0ULL);
  EXPECT_EQ(ones.low, 0x41c83b0e'408f276d);
  EXPECT_EQ(ones.high, 0x6d5451fd'a20bc7c6);
  const PhiloxBlock pi =
      philox(0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344, 0x299f31d0'a4093822);
  EXPECT_EQ(pi.low, 0x94fdcceb'd16cfe09);
  EXPECT_EQ(pi.high, 0x24126ea1'5001e420);
}

TEST(Random, EveryPartOfTheKeyGivesAnotherStream) {
  std::set<double> seen;
  for (Random random :
       {Random(1, Purpose::start, 0, 0), Random(2, Purpose::start, 0, 0),
        Random(1 + (1ULL << 32), Purpose::start, 0, 0), Random(1, Purpose::momentum, 0, 0),
        Random(1, Purpose::start, 1, 0), Random(1, Purpose::start, 0, 1)}) {
    for (int i = 0; i < 100; ++i) ASSERT_TRUE(seen.insert(random.uniform()).second);
  }
}

TEST(Random, StartsAtAnyBlockOfItsStream) {
  Random whole(1, Purpose::tree, 2, 3);
  for (u32 block = 0; block < 5; ++block) {
    Random part(1, Purpose::tree, 2, 3, block);
    for (int word = 0; word < 4; ++word) ASSERT_EQ(part.bits(), whole.bits());
  }
}

TEST(Random, UniformsAreUniformDownToTheirLastBits) {
  EXPECT_TRUE(has_cdf(draws_of(&Random::uniform), uniform_cdf));
  EXPECT_TRUE(has_cdf(draws_of(&Random::coarse_uniform), uniform_cdf));
  const auto last_bits = [](Random& random) { return std::fmod(random.uniform() * 0x1p36, 1); };
  EXPECT_TRUE(has_cdf(draws_of(last_bits), uniform_cdf));
}

TEST(Random, NeighbouringChainsAreUncorrelated) {
  const auto first = [](u32 chain) { return Random(1, Purpose::walk, chain, 0).uniform() - 0.5; };
  std::vector<double> products;
  for (u32 chain = 0; chain < 100'000; chain += 2) {
    products.push_back(first(chain) * first(chain + 1));
  }
  EXPECT_TRUE(has_mean(products, 0));
}

TEST(Random, BelowGivesEachIntegerEqually) {
  for (int value = 0; value < 7; ++value) {
    EXPECT_TRUE(has_mean(draws_of([&](Random& r) { return r.below(7) == value; }), 1.0 / 7));
  }
  const int most = 0x7fffffff;
  EXPECT_TRUE(
      has_cdf(draws_of([&](Random& r) { return 1.0 * r.below(most) / most; }), uniform_cdf));
}

TEST(Random, NormalPairsAreNormalAndIndependent) {
  // Only then is every projection normal.
  for (const double angle : {0.0, 0.8, 1.57, 2.4}) {
    const auto projection = [&](Random& random) {
      const auto [x, y] = random.normal_pair();
      return std::cos(angle) * x + std::sin(angle) * y;
    };
    EXPECT_TRUE(has_cdf(draws_of(projection), gaussian_cdf)) << angle;
    EXPECT_TRUE(has_mean(draws_of([&](Random& r) { return std::pow(projection(r), 4); }), 3));
  }
}

TEST(Random, FillsAnOddNumberOfNormalsAndNoMore) {
  double values[4] = {0, 0, 0, 99};
  const auto last = [&](Random& random) {
    random.fill_normal(values, 3);
    return values[2];
  };
  EXPECT_TRUE(has_cdf(draws_of(last), gaussian_cdf));
  EXPECT_EQ(values[3], 99);
}

TEST(Random, FillsTheBallEvenly) {
  for (const int dim : {1, 2, 3, 8}) {
    std::vector<double> x(dim);
    const auto volume_within = [&](Random& random) {
      random.fill_ball(x.data(), dim);
      double norm2 = 0;
      for (const double part : x) norm2 += part * part;
      return std::pow(norm2, 0.5 * dim);
    };
    const auto last_squared = [&](Random& random) {
      random.fill_ball(x.data(), dim);
      return x.back() * x.back();
    };
    EXPECT_TRUE(has_cdf(draws_of(volume_within), uniform_cdf)) << dim;
    EXPECT_TRUE(has_mean(draws_of(last_squared), 1.0 / (dim + 2))) << dim;
  }
}

TEST(Random, TheChecksRejectSlightlyWrongDistributions) {
  EXPECT_FALSE(
      has_cdf(draws_of([](Random& r) { return 1.1 * r.normal_pair().sine; }), gaussian_cdf));
  EXPECT_FALSE(has_mean(draws_of(&Random::uniform), 0.515));
}

}  // namespace
}  // namespace tercet
