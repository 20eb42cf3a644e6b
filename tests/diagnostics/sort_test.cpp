#include "host/diagnostics/sort.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <vector>

#include "host/diagnostics/normal_scores.hpp"
#include "tests/diagnostics/synthetic.hpp"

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
  const Sorted sorted = sort_values(values);
  EXPECT_TRUE(sorted.origins == origins);
  std::sort(values.begin(), values.end());
  EXPECT_TRUE(sorted.values == values);
}

TEST(Sort, AgreesWithTheStandardLibraryAtAnyScale) {
  synthetic::Random random;
  const auto sign = [&] { return random.uniform() < 0.5 ? -1.0 : 1.0; };
  for (const int count : {0, 1, 2, 33, 20000}) {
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
    const Sorted sorted = sort_values(synthetic::autoregressive(1, count));
    std::vector<double> scores(count);
    write_normal_scores(sorted, scores);
    double worst = 0;
    for (int i = 0; i < count; ++i) {
      const double z = scores[sorted.origins[i]];
      const double miss = std::erfc(-z / std::numbers::sqrt2) / 2 - (i + 0.625) / (count + 0.25);
      worst =
          std::max(worst, std::abs(miss) * std::sqrt(2 * std::numbers::pi) * std::exp(z * z / 2));
    }
    EXPECT_LT(worst, 1e-9) << count;
  }
}

}  // namespace
}  // namespace tercet::diagnostics
