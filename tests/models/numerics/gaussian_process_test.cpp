// Against textbook covariances in a dense normal density.
#include "kernels/model/numerics/gaussian_process.hpp"

#include <Eigen/Dense>
#include <complex>
#include <functional>

#include "tests/models/numerics/modes.hpp"

namespace tercet::model {
namespace {

// Out of order, with a repeated time, a close pair and a long gap.
const std::vector<double> gp_times = {3, 0.1, 0.7, 2.2, 2.2, 900, 1.5, 1.5001, 4, 901};
const std::vector<double> gp_values = {1, -0.3, 0.2, 0.9, 1.2, -2, 0.4, 0.5, 0, -1};

double dense_log_density(const std::function<double(int, int)>& covariance, double noise) {
  const auto n = static_cast<int>(gp_values.size());
  Eigen::MatrixXd matrix(n, n);
  Eigen::VectorXd residuals(n);
  for (int i = 0; i < n; ++i) {
    for (int j = 0; j < n; ++j) matrix(i, j) = covariance(i, j) + (i == j ? noise * noise : 0);
    residuals[i] = gp_values[i] - noise;
  }
  return -0.5 *
         (residuals.dot(matrix.inverse() * residuals) + std::log((two_pi * matrix).determinant()));
}

// The last number is both the noise and the mean.
template <class Make>
void expect_process(const Make& make, const std::function<double(const Point&, double)>& kernel) {
  expect_exact(
      [&](auto& m, const auto* x) {
        return gp_log_density(m, make(x), column_of(gp_times), column_of(gp_values) - x[3], x[3]);
      },
      [&](const Point& x) {
        const auto entry = [&](int i, int j) {
          return kernel(x, std::abs(gp_times[i] - gp_times[j]));
        };
        return dense_log_density(entry, x[3]);
      },
      {{1.3, 2, 5, 0.3}, {1, 4, 0.5, 0.2}, {1, 4, 0.501, 0.2}, {0.7, 0.9, 0.05, 0.5}}, 1e-11);
}

double matern(int order, double sd, double length, double d) {
  const double nu = order - 0.5;
  const double u = std::sqrt(2 * nu) * d / length;
  if (u > 600) return 0;
  const double shape = std::pow(2, 1 - nu) / std::tgamma(nu) * std::pow(u, nu);
  return sd * sd * (d == 0 ? 1 : shape * std::cyl_bessel_k(nu, u));
}

// From the two roots of the equation of motion.
double oscillator(double sd, double period, double quality, double d) {
  const long double damping = pi / period / quality;
  if (quality == 0.5) return sd * sd * std::exp(-damping * d) * (1 + damping * d);
  const auto gap = damping * std::sqrt(std::complex<long double>(1 - 4.0L * quality * quality));
  const auto a = -damping + gap;
  const auto b = -damping - gap;
  const long double at = d;
  return sd * sd * ((a * std::exp(b * at) - b * std::exp(a * at)) / (a - b)).real();
}

TEST(GaussianProcess, TheOscillatorIsRightOnBothSidesOfCriticalDamping) {
  expect_process([](const auto* x) { return Oscillator(x[0], x[1], x[2]); },
                 [](const Point& x, double d) { return oscillator(x[0], x[1], x[2], d); });
}

TEST(GaussianProcess, SumsOfMaternKernelsTakeLinearTime) {
  const auto make = [](const auto* x) {
    return Matern12(x[0], 3) + Matern32(0.5, x[1]) + Matern52(x[0], x[2]);
  };
  expect_process(make, [](const Point& x, double d) {
    return matern(1, x[0], 3, d) + matern(2, 0.5, x[1], d) + matern(3, x[0], x[2], d);
  });
  static_assert(numerics::HasStates<decltype(make(gp_times.data()))>);
}

TEST(GaussianProcess, OtherKernelsAreDense) {
  expect_process(
      [](const auto* x) {
        return SquaredExponential(x[0], x[1]) * ExpSineSquared(1, x[1], 1 + x[2]) +
               Matern52(x[0], 2) + Oscillator(1, x[1], x[2]);
      },
      [](const Point& x, double d) {
        const double wave = std::sin(pi * d / (1 + x[2]));
        return x[0] * x[0] * std::exp(-(d * d / 2 + 2 * wave * wave) / (x[1] * x[1])) +
               matern(3, x[0], 2, d) + oscillator(1, x[1], x[2], d);
      });
}

TEST(GaussianProcess, PointsMayHaveSeveralCoordinates) {
  std::vector<double> places(20);
  for (int k = 0; k < 20; ++k) places[k] = std::sin(k * k);
  const auto found = [&](auto& m, const auto* x) {
    return gp_log_density(m, Matern32(x[0], x[1]), Matrix{places.data(), 10, 2},
                          column_of(gp_values) - 0.3, 0.3);
  };
  const auto entry = [&](int i, int j) {
    return matern(2, 2, 0.7,
                  std::hypot(places[2 * i] - places[2 * j], places[2 * i + 1] - places[2 * j + 1]));
  };
  EXPECT_NEAR(value_of(found, {2, 0.7}), dense_log_density(entry, 0.3), 1e-11);
  EXPECT_TRUE(std::isnan(value_of(found, {2, -0.7})));
}

TEST(GaussianProcess, SortsItsPoints) {
  Storage<Number<double, Untracked>> m;
  for (const int n : {0, 1, 2, 5, 1000}) {
    const auto x = lazy(n, [](int k) { return std::sin(k * k); });
    const auto sorted = x[numerics::rising_order(m, x)];
    for (int k = 1; k < n; ++k) ASSERT_LT(sorted[k - 1], sorted[k]);
  }
}

}  // namespace
}  // namespace tercet::model
