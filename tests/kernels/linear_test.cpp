#include "kernels/linear.hpp"

#include <gtest/gtest.h>

#include <array>
#include <cmath>
#include <vector>

#include "host/base/priors.hpp"

namespace tercet {
namespace {

// Room for more parameters than are used, as in a model of variable size.
using System = LinearSystem<double, 4>;
using Triple = std::array<double, 3>;

System correlated_system() {
  System system{};
  const double gram[3][3] = {{9}, {3, 6}, {-2, 1.5, 12}};
  const Triple moment = {2, -1.5, 4};
  const Triple origin = {0, 0.25, 100};
  for (int i = 0; i < 3; ++i) {
    for (int j = 0; j <= i; ++j) system.gram[i][j] = gram[i][j];
    system.moment[i] = moment[i];
    system.origin[i] = origin[i];
  }
  system.constant = -3;
  return system;
}

double log_like_of(const System& system, const Triple& x) {
  double sum = system.constant;
  for (int i = 0; i < 3; ++i) {
    const double d = x[i] - system.origin[i];
    sum += d * (system.moment[i] - 0.5 * system.gram[i][i] * d);
    for (int j = 0; j < i; ++j) sum -= d * system.gram[i][j] * (x[j] - system.origin[j]);
  }
  return sum;
}

struct Node {
  double x;
  double weight;
};

// The trapezoid rule, which for a normal integrand is exact to rounding at this spacing.
std::vector<Node> nodes_of(const Prior& prior, double origin) {
  if (!prior.is_free()) return {{prior.center, 1}};
  constexpr double step = 0.2;
  std::vector<Node> nodes;
  for (int i = -25; i <= 25; ++i) {
    const double x = origin + i * step;
    nodes.push_back({x, step * std::exp(prior.log_density(x))});
  }
  return nodes;
}

struct Moments {
  double mass = 0;
  Triple mean = {};
  std::array<Triple, 3> covariance = {};
};

Moments brute_force(const System& system, const std::array<Prior, 3>& priors) {
  Moments sums;
  const std::vector<Node> seconds = nodes_of(priors[1], system.origin[1]);
  const std::vector<Node> thirds = nodes_of(priors[2], system.origin[2]);
  for (const Node& a : nodes_of(priors[0], system.origin[0])) {
    for (const Node& b : seconds) {
      for (const Node& c : thirds) {
        const Triple x = {a.x, b.x, c.x};
        const double mass = a.weight * b.weight * c.weight * std::exp(log_like_of(system, x));
        sums.mass += mass;
        for (int i = 0; i < 3; ++i) {
          sums.mean[i] += mass * x[i];
          for (int j = 0; j < 3; ++j) sums.covariance[i][j] += mass * x[i] * x[j];
        }
      }
    }
  }
  for (double& mean : sums.mean) mean /= sums.mass;
  for (int i = 0; i < 3; ++i) {
    for (int j = 0; j < 3; ++j) {
      sums.covariance[i][j] = sums.covariance[i][j] / sums.mass - sums.mean[i] * sums.mean[j];
    }
  }
  return sums;
}

void expect_exact_integral(const std::array<Prior, 3>& priors) {
  System system = correlated_system();
  const Moments exact = brute_force(system, priors);
  const Prior* pointers[] = {&priors[0], &priors[1], &priors[2]};
  double conditional[conditional_size(3)];
  EXPECT_NEAR(integrate_linear(system, 3, pointers, conditional), std::log(exact.mass), 1e-8);

  const double* factor = conditional + 3;
  for (int i = 0; i < 3; ++i) {
    EXPECT_NEAR(conditional[i], exact.mean[i], 1e-8);
    for (int j = 0; j < 3; ++j) {
      double precision_times_covariance = 0;
      for (int k = 0; k < 3; ++k) {
        for (int m = 0; m < 3; ++m) {
          precision_times_covariance +=
              factor[3 * i + m] * factor[3 * k + m] * exact.covariance[k][j];
        }
      }
      EXPECT_NEAR(precision_times_covariance, i == j && priors[i].is_free() ? 1 : 0, 1e-7);
    }
  }
}

std::vector<Prior> priors_about(double center) {
  return {fixed_at(center + 0.4), uniform(center - 8, center + 12), normal(center - 0.5, 0.8)};
}

TEST(IntegrateLinear, MatchesBruteForceForEveryMixOfPriors) {
  for (int mix = 0; mix < 27; ++mix) {
    SCOPED_TRACE(mix);
    expect_exact_integral(
        {priors_about(0)[mix % 3], priors_about(0)[mix / 3 % 3], priors_about(100)[mix / 9]});
  }
}

TEST(IntegrateLinear, ADegenerateDesignStaysFinite) {
  System system{};
  system.gram[0][0] = system.gram[1][0] = system.gram[1][1] = 1e12;
  const Prior prior = uniform(-5, 5);
  const Prior* pointers[] = {&prior, &prior, &prior};
  double conditional[conditional_size(3)];
  EXPECT_TRUE(std::isfinite(integrate_linear(system, 3, pointers, conditional)));
  for (const double value : conditional) EXPECT_TRUE(std::isfinite(value));
}

}  // namespace
}  // namespace tercet
