// The curved metric: its map, its fit, and NUTS along it.
#include "kernels/curve.hpp"

#include <array>

#include "host/base/input_error.hpp"
#include "host/samplers/hamiltonian/metric.hpp"
#include "tests/samplers/hard_cases.hpp"

namespace tercet {
namespace {

using Triple = std::array<double, 3>;

// a is a standard normal, b follows its square, and c narrows as a falls.
double bent_log_density(const double* x, double* gradient) {
  const double off_ridge = (x[1] - x[0] * x[0]) / 0.2;
  const double precision = std::exp(-x[0]);
  if (gradient != nullptr) {
    gradient[0] = -x[0] + 10 * off_ridge * x[0] + 0.5 * precision * x[2] * x[2] - 0.5;
    gradient[1] = -off_ridge / 0.2;
    gradient[2] = -precision * x[2];
  }
  return -0.5 * (x[0] * x[0] + off_ridge * off_ridge + precision * x[2] * x[2] + x[0]);
}

const FunctionPosterior bent = {std::vector(3, flat(0, 1)), bent_log_density};
const Exact bent_exact = {.moments = {{0, 0, 1}, {1, 1, std::sqrt(2.04)}, {2, 0, std::exp(0.25)}}};

Triple bent_draw(u32 number) {
  Triple noise;
  Random(3, Purpose::simulation, number, 0).fill_normal(noise.data(), 3);
  return {noise[0], noise[0] * noise[0] + 0.2 * noise[1], std::exp(noise[0] / 2) * noise[2]};
}

class FittedBend : public testing::Test {
 protected:
  static std::vector<double> fit() {
    constexpr int count = 1000;
    std::vector<Triple> positions(count);
    std::vector<Triple> gradients(count);
    for (int k = 0; k < count; ++k) {
      positions[k] = bent_draw(k);
      bent_log_density(positions[k].data(), gradients[k].data());
    }
    return curved_metric({positions[0].data(), gradients[0].data(), 1, count, 3})
        .value_or(Metric{})
        .factor;
  }

  void SetUp() override { ASSERT_TRUE(is_curve(numbers, 3)); }

  std::vector<double> numbers = fit();
  std::array<double, 3 * Curve<int>::work_vectors> work{};
  Curve<int> curve{numbers.data(), 3, work.data()};
};

TEST_F(FittedBend, HasTheInverseVolumeAndGradientThatDifferencesGive) {
  constexpr double step = 1e-5;
  std::vector<double> constants;
  for (u32 number = 2000; number < 2050; ++number) {
    const Triple x = bent_draw(number);
    Triple y;
    Triple gradient;
    Triple pulled;
    const double log_volume = curve.inverse(x.data(), y.data());
    bent_log_density(x.data(), gradient.data());
    curve.pull_back([&](int i) { return gradient[i]; }, pulled.data());

    std::array<Triple, 3> jacobian;
    for (int k = 0; k < 3; ++k) {
      std::array<Triple, 2> ends;
      std::array<double, 2> heights{};
      for (const int side : {0, 1}) {
        Triple moved = y;
        moved[k] += (side - 0.5) * step;
        heights[side] = curve.forward(moved.data(), ends[side].data());
        heights[side] += bent_log_density(ends[side].data(), nullptr);
      }
      EXPECT_NEAR(pulled[k], (heights[1] - heights[0]) / step, 1e-6);
      for (int i = 0; i < 3; ++i) {
        EXPECT_NEAR((ends[0][i] + ends[1][i]) / 2, x[i], 1e-8);
        jacobian[k][i] = (ends[1][i] - ends[0][i]) / step;
      }
    }
    const auto& [a, b, c] = jacobian;
    double determinant = 0;
    for (int i = 0; i < 3; ++i)
      determinant += a[i] * (b[(i + 1) % 3] * c[(i + 2) % 3] - b[(i + 2) % 3] * c[(i + 1) % 3]);
    constants.push_back(std::log(std::abs(determinant)) - log_volume);
    EXPECT_NEAR(constants.back(), constants.front(), 1e-7);
  }
}

TEST_F(FittedBend, StaysFiniteOnADivergingTrajectory) {
  const Triple y = {-1e200, 1e200, 1e200};
  Triple x;
  EXPECT_TRUE(std::isfinite(curve.forward(y.data(), x.data())));
  for (const double each : x) EXPECT_TRUE(std::isfinite(each));
}

TEST_F(FittedBend, IsRefusedIfItPointsOutsideItself) {
  const CurveLayout<int> layout = {3};
  EXPECT_FALSE(is_curve(std::span(numbers).first(numbers.size() - 1), 3));
  for (const std::size_t place : {std::size_t(layout.starts() + 3), numbers.size() - 2}) {
    std::vector<double> altered = numbers;
    altered[place] += 300;
    EXPECT_FALSE(is_curve(altered, 3)) << place;
  }
}

TEST(CurvedMetric, NeedsDrawsThatMove) {
  const std::vector<double> still(200, 1.0);
  EXPECT_FALSE(curved_metric({still.data(), still.data(), 1, 100, 2}));
}

TEST(CurvedMetric, IsChosenOnABendWhereItIsExactAndSavesGradients) {
  const Result curved = bent.sample({.sampler = Sampler::nuts, .ess = 3e5});
  EXPECT_NE(curved.method.find("curved"), std::string::npos) << curved.method;
  EXPECT_TRUE(is_ok_and_matches(curved, bent_exact));
  const Result straight = bent.sample({.metric = MetricKind::dense});
  EXPECT_LT(3 * curved.statistic("gradients_per_draw"), straight.statistic("gradients_per_draw"));
}

TEST(CurvedMetric, IsLeftOutWhereAStraightOneServes) {
  const FunctionPosterior round = {box(3, -9, 9), normal_density({0, 1, 2}, {1, 0.1, 0.5})};
  EXPECT_EQ(round.sample({.sampler = Sampler::nuts}).method.find("curved"), std::string::npos);
  const Result forced = round.sample({.metric = MetricKind::curved});
  EXPECT_NE(forced.method.find("curved"), std::string::npos);
  EXPECT_TRUE(is_ok_and_matches(forced, {.moments = {{0, 0, 1}, {1, 1, 0.1}, {2, 2, 0.5}}}));
}

// s sqrt(m / 0.3) is known to 0.25%, and ln m is normal. No curve follows so thin a ridge.
TEST(CurvedMetric, IsDroppedWhereItKeepsDiverging) {
  const auto log_like = [](const double* x, double* gradient) {
    const double root = std::sqrt(x[0] / 0.3);
    const double across = (x[1] * root - 0.8) / 0.002;
    const double along = std::log(x[0] / 0.3) / 0.3;
    if (gradient != nullptr) {
      gradient[0] = -(across * x[1] * root / 0.004 + along / 0.3) / x[0];
      gradient[1] = -across * root / 0.002;
    }
    return -0.5 * (across * across + along * along);
  };
  // Over s the ridge holds 1 / root, so m is log-normal, cut at 1.
  const auto moment = [](double power) {
    const double rate = 0.3 * (power + 0.5);
    return std::pow(0.3, power) * std::exp(rate * rate / 2) *
           normal_cdf(-std::log(0.3) / 0.3 - rate);
  };
  const double mean = moment(1) / moment(0);
  const Exact exact = {.moments = {{0, mean, std::sqrt(moment(2) / moment(0) - mean * mean)}}};
  const Result result = FunctionPosterior{{uniform(0.05, 1), uniform(0.3, 2.2)}, log_like}.sample(
      {.sampler = Sampler::nuts});
  EXPECT_EQ(result.method.find("curved"), std::string::npos);
  EXPECT_TRUE(is_ok_and_matches(result, exact));
}

TEST(CurvedMetric, IsRefusedForAnAngleOrManyParameters) {
  for (const std::vector<Prior>& priors : {box(11, -1, 1), {uniform(0, 1), periodic(0, 1)}}) {
    const FunctionPosterior posterior = {
        priors, piecewise_flat(static_cast<int>(priors.size()), [](const double*) { return 0.0; })};
    EXPECT_THROW(posterior.sample({.metric = MetricKind::curved}), InputError);
  }
}

}  // namespace
}  // namespace tercet
