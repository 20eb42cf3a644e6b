#include "problems/spectrum/periodogram.hpp"

#include <gtest/gtest.h>

#include <complex>

#include "kernels/random.hpp"

namespace tercet {
namespace {

TEST(Periodogram, FindsAWaveAnywhereInItsRangeWithThePowerOfTheNaiveSum) {
  Random random(1, Purpose::start, 0, 0);
  for (int trial = 0; trial < 200; ++trial) {
    const double frequency = 10 + 40 * random.uniform();
    std::vector<double> times;
    std::vector<double> values;
    std::complex<double> sum;
    for (int i = 0; i < 100; ++i) {
      const double t = times.emplace_back(2'450'000 + 30 * random.uniform());
      sum += std::polar(1.0, two_pi * frequency * t) *
             values.emplace_back(std::sin(two_pi * frequency * t));
    }
    const std::vector<PeriodogramPeak> peaks = highest_peaks(times, values, {10, 50}, 3);
    ASSERT_EQ(peaks.size(), 3U);
    EXPECT_NEAR(peaks[0].frequency, frequency, 0.2 / 30);
    EXPECT_NEAR(peaks[0].power / std::norm(sum), 1, 0.1);
  }
}

}  // namespace
}  // namespace tercet
