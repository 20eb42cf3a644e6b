#include <gtest/gtest.h>

#include <cmath>

#include "examples/kepler_solver.hpp"

namespace {

// Bisection in extended precision.
double exact_anomaly(double mean_anomaly, double e) {
  long double low = -4;
  long double high = 4;
  for (int step = 0; step < 80; ++step) {
    const long double middle = (low + high) / 2;
    (middle - e * sinl(middle) > mean_anomaly ? high : low) = middle;
  }
  return static_cast<double>(low);
}

TEST(Kepler, IsGoodToATrillionthUpToTheHighestEccentricity) {
  using Real = Number<double, Untracked>;
  for (const double e : {0.0, 0.01, 0.2, 0.5, 0.8, 0.9, 0.97, 0.99, 0.997, 0.999}) {
    double worst = 0;
    for (int k = 0; k <= 1000; ++k) {
      for (const double mean_anomaly : {pi * k / 1000, -pi * std::pow(10, -k / 100.0)}) {
        const double error =
            eccentric_anomaly(Real(mean_anomaly), Real(e)).value - exact_anomaly(mean_anomaly, e);
        worst = std::abs(error) <= worst ? worst : std::abs(error);
      }
    }
    EXPECT_LT(worst, 1e-12) << e;
  }
}

}  // namespace
