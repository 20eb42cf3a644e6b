#include <gtest/gtest.h>

#include <cmath>

#include "kernels/model/distributions.hpp"

namespace tercet::model {
namespace {

// The trapezoid rule in u, for x = center + sinh(u) or, above a bound, center + exp(u).
template <class Of>
double total_mass(const Of& of, double center, bool bounded) {
  constexpr double step = 0.002;
  double sum = 0;
  for (int k = -20000; k <= 20000; ++k) {
    const double u = k * step;
    sum += step * std::exp(log_density(of, center + (bounded ? std::exp(u) : std::sinh(u)))) *
           (bounded ? std::exp(u) : std::cosh(u));
  }
  return sum;
}

TEST(Densities, AreNormalised) {
  EXPECT_NEAR(total_mass(Normal(1, 2), 1, false), 1, 1e-10);
  EXPECT_NEAR(total_mass(StudentT(3.5, 1, 2), 1, false), 1, 1e-10);
  EXPECT_NEAR(total_mass(Cauchy(1, 2), 1, false), 1, 1e-10);
  EXPECT_NEAR(total_mass(HalfNormal(2), 0, true), 1, 1e-10);
  EXPECT_NEAR(total_mass(HalfCauchy(2), 0, true), 1, 1e-10);
  EXPECT_NEAR(total_mass(LogNormal(1, 0.5), 0, true), 1, 1e-10);
  EXPECT_NEAR(total_mass(Gamma(2.5, 3), 0, true), 1, 1e-10);
  EXPECT_NEAR(total_mass(Exponential(3), 0, true), 1, 1e-10);
  EXPECT_NEAR(total_mass(Beta(3, 5), 0, true), 1, 1e-8);
  for (const double low : {-1.0, 5.0, 100.0})
    EXPECT_NEAR(total_mass(TruncatedNormal(0, 1, low, inf), low, true), 1, 1e-9) << low;
}

TEST(Densities, MatchTheirFormulas) {
  EXPECT_NEAR(log_density(Gamma(3, 2), 1.5), std::log(8 * 2.25 * std::exp(-3) / 2), 1e-13);
  EXPECT_NEAR(log_density(Beta(2, 3), 0.25), std::log(12 * 0.25 * 0.5625), 1e-13);
  EXPECT_NEAR(log_density(Uniform(1, 5), 2), -std::log(4), 1e-15);
  EXPECT_NEAR(log_density(LogUniform(1, 100), 10), -std::log(10 * std::log(100)), 1e-14);
  EXPECT_NEAR(log_density(TruncatedNormal(1, 2, -inf, 1), 0),
              log_density(Normal(1, 2), 0) + std::log(2), 1e-14);
  EXPECT_NEAR(log_density(Poisson(2.5), 3), std::log(std::pow(2.5, 3) * std::exp(-2.5) / 6), 1e-13);
  EXPECT_NEAR(log_density(PoissonLog(std::log(2.5)), 3), log_density(Poisson(2.5), 3), 1e-13);
  EXPECT_NEAR(log_density(Bernoulli(0.2), 0), std::log(0.8), 1e-15);
  EXPECT_NEAR(log_density(BernoulliLogit(std::log(0.25)), 1), std::log(0.2), 1e-15);
  EXPECT_EQ(log_density(BernoulliLogit(-1000), 1), -1000);
}

TEST(Densities, AreRightAtAndBeyondTheirEdges) {
  EXPECT_EQ(log_density(Poisson(0), 0), 0);
  EXPECT_NEAR(log_density(Exponential(2), 0), std::log(2), 1e-13);
  for (const double outside : {log_density(Poisson(0), 1), log_density(Gamma(2, 1), -1),
                               log_density(LogNormal(0, 1), -1), log_density(Beta(2, 2), 1.5),
                               log_density(HalfCauchy(1), -1), log_density(Uniform(0, 1), 2)}) {
    EXPECT_EQ(outside, -inf);
  }
}

}  // namespace
}  // namespace tercet::model
