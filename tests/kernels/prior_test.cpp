#include <gtest/gtest.h>

#include <cmath>
#include <map>
#include <string>

#include "host/base/priors.hpp"
#include "tests/support/calculus.hpp"

namespace tercet {
namespace {

const std::map<std::string, Prior> sample_priors = {
    {"uniform", uniform(-2, 5)},
    {"loguniform", exp_of(uniform(-7, 3))},
    {"normal", normal(3, 0.5)},
    {"lognormal", exp_of(normal(1, 2))},
    {"two_bounds", normal(1, 2, -1, 2)},
    {"lower_bound", normal(0, 3, 0)},
    {"upper_bound", normal(1, 2, -infinity(), 0.5)},
    {"far_upper_tail", normal(0, 1, 30)},
    {"far_lower_tail", normal(0, 1, -infinity(), -30)},
    {"far_window", normal(10, 2, 50, 51)}};

class EachPrior : public testing::TestWithParam<std::string> {
 protected:
  double mass_below(double natural) const {
    return simpson([&](double x) { return std::exp(prior.log_density(x)); }, range.low, natural,
                   20'000);
  }

  const Prior prior = sample_priors.at(GetParam());
  const Interval range = natural_range(prior, 9);
};

TEST_P(EachPrior, IsNormalised) { EXPECT_NEAR(mass_below(range.high), 1, 1e-9); }

TEST_P(EachPrior, QuantilesCutOffTheirMass) {
  for (const double unit : {1e-6, 0.02, 0.5, 0.9, 1 - 1e-6}) {
    EXPECT_NEAR(mass_below(prior.from_unit(unit)), unit, 1e-9);
  }
}

TEST_P(EachPrior, ExtremeQuantilesStayWithinTheBounds) {
  for (const double unit : {0x1p-53, 1 - 0x1p-53}) {
    const double natural = prior.from_unit(unit);
    EXPECT_TRUE(std::isfinite(natural) && natural >= prior.low && natural <= prior.high) << natural;
  }
}

TEST_P(EachPrior, UnconstrainedDensityHasItsJacobianAndSlopes) {
  const auto natural = [&](double u) { return prior.from_unconstrained(u).natural; };
  const auto log_density = [&](double u) { return prior.from_unconstrained(u).log_density; };
  for (const double u : {-4.0, -0.7, 0.0, 0.3, 2.0}) {
    const Unconstrained<double> at = prior.from_unconstrained(u);
    const double slope = derivative(natural, u, 1e-3);
    EXPECT_NEAR(at.natural_slope, slope, 1e-9);
    EXPECT_NEAR(at.log_density, prior.log_density(at.natural) + std::log(std::abs(slope)), 1e-7);
    EXPECT_NEAR(at.log_density_slope, derivative(log_density, u, 1e-3), 1e-8);
    EXPECT_NEAR(prior.to_unconstrained(at.natural), u, 1e-11);
  }
}

TEST_P(EachPrior, FarUnconstrainedPointsStayWithinTheBounds) {
  for (const double u : {-800.0, -40.0, 40.0, 800.0}) {
    const Unconstrained<double> at = prior.from_unconstrained(u);
    EXPECT_TRUE(at.natural >= prior.low && at.natural <= prior.high) << u;
    EXPECT_FALSE(at.log_density > -30) << u;
  }
}

std::vector<std::string> sample_prior_names() {
  std::vector<std::string> names;
  names.reserve(sample_priors.size());
  for (const auto& entry : sample_priors) names.push_back(entry.first);
  return names;
}

INSTANTIATE_TEST_SUITE_P(, EachPrior, testing::ValuesIn(sample_prior_names()),
                         [](const auto& info) { return info.param; });

TEST(Prior, LogarithmicPriorsActOnTheLogarithm) {
  const Prior prior = exp_of(uniform(std::log(0.01), std::log(100)));
  EXPECT_NEAR(prior.value(prior.from_unit(0.75)), 10, 1e-13);
  EXPECT_NEAR(prior.natural(10), std::log(10), 1e-15);
}

}  // namespace
}  // namespace tercet
