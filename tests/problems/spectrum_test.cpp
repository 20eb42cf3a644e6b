#include <gtest/gtest.h>

#include "kernels/random.hpp"
#include "problems/spectrum/fourier_sums.hpp"
#include "problems/spectrum/row_weights.hpp"

namespace tercet {
namespace {

TEST(FourierSums, MatchNaiveSumsAsWellAsTheirWindowPromises) {
  Random random(1, Purpose::start, 0, 0);
  std::vector<double> times = {-5, 5};
  while (times.size() < 50) times.push_back(10 * random.uniform() - 5);
  std::vector<double> values(times.size());
  for (double& value : values) value = random.uniform();
  constexpr double rounding = 3e-13;  // Of the naive phases, which pass 1,000.
  for (const int width : {3, 10, 14}) {
    const FourierPlan plan(times, 0.05, 128, width);
    FourierSums transform(plan);
    transform.move_to(make_lanes([](std::size_t lane) { return -1 + 7.3 * lane; }));
    std::vector<ComplexLanes> sums(plan.band);
    transform.fill(values, sums.data());
    for (int k = 0; k < plan.band; ++k) {
      for (std::size_t lane = 0; lane < Lanes::size; ++lane) {
        std::complex<double> miss(each_of(sums[k].real())[lane], each_of(sums[k].imag())[lane]);
        for (std::size_t i = 0; i < times.size(); ++i)
          miss -= std::polar(values[i], two_pi * (-1 + 7.3 * lane + k * plan.step) * times[i]);
        ASSERT_LT(std::abs(miss), times.size() * (std::pow(10.0, 1 - width) + rounding))
            << width << ' ' << k;
      }
    }
  }
}

TEST(RowWeights, HoldAtEveryJitterHoweverTheErrorsDiffer) {
  Random random(1, Purpose::start, 0, 0);
  for (const double decades : {0, 1, 6, 30}) {
    TimeSeries series = {};
    series.y.assign(100, 1);
    while (series.variances.size() < 100)
      series.variances.push_back(1e-4 * std::pow(10.0, decades * random.uniform()));
    const RowWeights weights(series, {0, 50}, 5e-6);
    EXPECT_LT(weights.size(), decades == 0 ? 2 : RowWeights::most_terms);
    for (int trial = 0; trial < 50; ++trial) {
      const double x = trial == 0 ? 0 : 50 * std::pow(1e-8, random.uniform());
      double factors[RowWeights::most_terms];
      weights.factors(x, factors);
      double log_norm = 0;
      for (std::size_t i = 0; i < series.y.size(); ++i) {
        double weight = 0;
        for (int term = 0; term < weights.size(); ++term)
          weight += factors[term] * weights.rows(term, false)[i];
        ASSERT_NEAR(weight * (series.variances[i] + x), 1, 1.1e-7) << decades;
        log_norm -= 0.5 * std::log(two_pi * (series.variances[i] + x));
      }
      EXPECT_NEAR(weights.log_norm(x), log_norm, 1e-9);
    }
  }
}

}  // namespace
}  // namespace tercet
