// The priors whose quantiles are solved for.
#include "kernels/priors.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <vector>

namespace tercet {
namespace {

const std::vector<Prior> solved = {
    student(1, 2, 3),        student(4.5, -1, 0.1),       student(200, 0, 1),
    half_student(1, 5),      half_student(3, 2),          gamma_prior(1, 4),
    gamma_prior(0.3, 2),     gamma_prior(900, 3),         beta_prior(0.867, 3.03),
    beta_prior(40, 2),       normal(0, 1, 100),           normal(5, 2, -infinity(), -80),
    normal(0, 1, 40, 40.05), inverse_gamma_prior(0.3, 2), inverse_gamma_prior(50, 3),
    laplace_prior(1, 2),     weibull_prior(0.5, 2),       weibull_prior(7, 3)};

TEST(SolvedPriors, QuantilesInvertTheCdfIntoTheTails) {
  for (std::size_t k = 0; k < solved.size(); ++k) {
    for (const double p : {1e-7, 0.01, 0.3, 0.5, 0.8, 1 - 1e-7}) {
      EXPECT_NEAR(solved[k].to_unit(solved[k].from_unit(p)), p, 1e-4 * std::min(p, 1 - p)) << k;
    }
  }
}

// The cdf and the density come from separate formulas.
TEST(SolvedPriors, TheDensityIsTheSlopeOfTheCdf) {
  for (std::size_t k = 0; k < solved.size(); ++k) {
    const Prior& prior = solved[k];
    for (const double p : {0.05, 0.4, 0.9}) {
      constexpr double h = 1e-4;
      const double slope = 2 * h / (prior.from_unit(p + h) - prior.from_unit(p - h));
      EXPECT_NEAR(prior.log_density(prior.from_unit(p)), std::log(slope), 1e-4) << k;
    }
  }
}

TEST(SolvedPriors, UnconstrainedSlopesMatchDifferences) {
  for (std::size_t k = 0; k < solved.size(); ++k) {
    for (const double u : {-2.0, 0.7}) {
      constexpr double h = 1e-5;
      const auto at = [&](double shift) { return solved[k].from_unconstrained(u + shift); };
      const double slope = (at(h).log_density - at(-h).log_density) / (2 * h);
      EXPECT_NEAR(at(0).log_density_slope, slope, 1e-5 * (1 + std::abs(slope))) << k;
    }
  }
}

// A small shape puts much mass where 1 - x rounds to 0.
TEST(SolvedPriors, ABetaIsNormalisedInItsUnconstrainedCoordinate) {
  const Prior prior = beta_prior(0.3, 0.05);
  double mass = 0;
  for (int k = -4000; k <= 4000; ++k)
    mass += 0.2 * std::exp(prior.from_unconstrained(0.2 * k).log_density);
  EXPECT_NEAR(mass, 1, 1e-12);
}

TEST(SolvedPriors, KnownQuantiles) {
  EXPECT_NEAR(inverse_gamma_prior(1, 3).from_unit(std::exp(-2)), 1.5, 1e-10);
  EXPECT_NEAR(laplace_prior(1, 2).from_unit(0.75), 1 + 2 * std::log(2), 1e-14);
  EXPECT_NEAR(weibull_prior(2, 3).from_unit(1 - std::exp(-4)), 6, 1e-13);
  EXPECT_NEAR(student(2, 0, 1).from_unit(0.9), 0.8 / std::sqrt(0.18), 1e-10);
  EXPECT_NEAR(beta_prior(2, 1).from_unit(0.49), 0.7, 1e-10);
  EXPECT_NEAR(gamma_prior(2, 1).to_unit(3), 1 - 4 * std::exp(-3), 1e-13);
}

}  // namespace
}  // namespace tercet
