#include "kernels/model/numerics/kepler.hpp"

#include "tests/models/numerics/modes.hpp"

namespace tercet::model {
namespace {

// Bisection in extended precision.
double exact_anomaly(double mean_anomaly, double e) {
  long double low = mean_anomaly - 1;
  long double high = mean_anomaly + 1;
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

double exact_true_anomaly(double mean_anomaly, double e) {
  const double anomaly = exact_anomaly(mean_anomaly, e);
  return 2 * std::atan(std::sqrt((1 + e) / (1 - e)) * std::tan(anomaly / 2)) +
         two_pi * std::rint(anomaly / two_pi);
}

TEST(Kepler, AnomaliesHaveTheirSlopesInEveryOrbit) {
  expect_exact(
      [](auto& /*m*/, const auto* x) {
        return eccentric_anomaly(x[0], x[1]) + true_anomaly(x[2], x[3]) * true_anomaly(1, 0.5);
      },
      [](const Point& x) {
        return exact_anomaly(x[0], x[1]) +
               exact_true_anomaly(x[2], x[3]) * exact_true_anomaly(1, 0.5);
      },
      {{0, 0.3, 0, 0.3}, {-20, 0.9, 40, 0.8}, {3.1, 0.01, -3.1, 0.95}});
}

TEST(Kepler, VelocitiesOfPlanetsAdd) {
  const auto velocity = [](double t, double period, double k, double e, double omega, double at_0) {
    return k * (std::cos(exact_true_anomaly(at_0 + two_pi * t / period, e) + omega) +
                e * std::cos(omega));
  };
  expect_exact(
      [](auto& m, const auto* x) {
        const auto periods = lazy(2, [&](int n) { return x[0] * (1 + n); });
        return radial_velocity(m, periods, x[1], x[2], x[3], 2 * x[1])(7.0) +
               radial_velocity(m, x[0], x[1], 0, x[2], x[3])(x[1]);
      },
      [&](const Point& x) {
        return velocity(7, x[0], x[1], x[2], x[3], 2 * x[1]) +
               velocity(7, 2 * x[0], x[1], x[2], x[3], 2 * x[1]) +
               velocity(x[1], x[0], x[1], 0, x[2], x[3]);
      },
      {{3, 2, 0.1, 1}, {11, 0.5, 0.85, -2}});
}

TEST(Kepler, AnOrbitThatIsNotBoundGivesNan) {
  for (const double e : {-0.1, 1.001}) EXPECT_TRUE(std::isnan(eccentric_anomaly(1, e))) << e;
}

}  // namespace
}  // namespace tercet::model
