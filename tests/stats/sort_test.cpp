#include "host/stats/sort.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <vector>

#include "tests/stats/synthetic.hpp"

namespace tercet::diagnostics {
namespace {

template <class Draw>
void expect_stable_sort(int count, Draw draw) {
  std::vector<double> values(count);
  std::generate(values.begin(), values.end(), draw);
  std::vector<std::uint32_t> origins(count);
  for (int i = 0; i < count; ++i) origins[i] = i;
  std::stable_sort(origins.begin(), origins.end(),
                   [&](auto a, auto b) { return values[a] < values[b]; });
  const Sorted sorted(host_device(), values.data(), count);
  EXPECT_TRUE(sorted.origins.download() == origins);
  std::sort(values.begin(), values.end());
  EXPECT_TRUE(sorted.values.download() == values);
}

TEST(Sort, AgreesWithTheStandardLibraryAtAnyScale) {
  synthetic::Random random;
  const auto sign = [&] { return random.uniform() < 0.5 ? -1.0 : 1.0; };
  for (const int count : {0, 1, 2, 33, 20000, 300000}) {
    expect_stable_sort(count, [&] { return random.cauchy(); });
    expect_stable_sort(count, [&] { return std::floor(3 * random.normal()); });
    expect_stable_sort(count, [&] { return sign() + 1e-12 * random.normal(); });
    expect_stable_sort(count, [&] { return sign() * std::exp(random.uniform(-700, 700)); });
    expect_stable_sort(count, [&] { return 1e-320 * random.uniform(); });
    expect_stable_sort(count,
                       [&] { return std::numeric_limits<double>::max() * random.uniform(-1, 1); });
  }
}

TEST(NormalScores, InvertTheNormalDistribution) {
  for (const int count : {4, 1000, 200000}) {
    Sorted sorted(host_device(), synthetic::autoregressive(1, count).data(), count);
    std::vector<double> scores(count);
    host_device().for_each(count_stretches(count),
                           NormalScores{sorted.view(), scores.data(), 1, 0});
    double worst = 0;
    for (int i = 0; i < count; ++i) {
      const double z = scores[sorted.origins.read(i)];
      const double miss = std::erfc(-z / std::numbers::sqrt2) / 2 - (i + 0.625) / (count + 0.25);
      worst =
          std::max(worst, std::abs(miss) * std::sqrt(2 * std::numbers::pi) * std::exp(z * z / 2));
    }
    EXPECT_LT(worst, 1e-9) << count;
  }
}

}  // namespace
}  // namespace tercet::diagnostics
