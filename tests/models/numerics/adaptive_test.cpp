// ODEs and integrals, against their closed forms.
#include "kernels/model/numerics/ode.hpp"
#include "kernels/model/numerics/quadrature.hpp"
#include "tests/models/numerics/modes.hpp"

namespace tercet::model {
namespace {

const std::vector<double> ode_times = {1, 1.5, 1.5, 1.5000001, 6};

TEST(Ode, AnOscillatorMeetsItsTolerance) {
  const auto exact = [](const Point& x) {
    const double w = std::sqrt(x[2] * x[2] - x[3] * x[3]);
    double total = 0;
    for (const double time : ode_times) {
      const double t = time - 1;
      total += std::exp(-x[3] * t) *
               (x[0] * std::cos(w * t) + (x[1] + x[3] * x[0]) / w * std::sin(w * t));
    }
    return total;
  };
  for (const double tolerance : {1e-6, 1e-10}) {
    const auto found = [&](auto& m, const auto* x) {
      const auto rate = [](auto /*t*/, auto y, auto dy, auto w, double two, auto damping) {
        dy[0] = y[1];
        dy[1] = -w * w * y[0] - two * damping * y[1];
      };
      return sum(solve_ode(m, rate, vector_of(x[0], x[1]), 1, column_of(ode_times),
                           Tolerance{.relative = tolerance}, x[2], 2.0, x[3])
                     .column(0));
    };
    expect_exact(found, exact, {{1, 0, 1, 0.1}, {0.3, -2, 9, 0.5}}, 5 * tolerance,
                 20 * tolerance + 1e-9);
  }
}

TEST(Ode, TakesVectorsOfAnyLengthAndFunctionsOfTime) {
  const auto found = [](auto& m, const auto* x) {
    const auto rate = [](auto t, auto y, auto dy, const auto& rates) {
      dy[0] = -sum(rates) * cos(t) * y[0];
    };
    const auto rates = m.array(11);
    for (int k = 0; k < 11; ++k) rates[k] = x[k % 4] * (0.01 * k);
    return solve_ode(m, rate, vector_of(x[0]), 0, column_of(ode_times), rates)(4, 0);
  };
  const auto exact = [](const Point& x) {
    double rate = 0;
    for (int k = 0; k < 11; ++k) rate += x[k % 4] * 0.01 * k;
    return x[0] * std::exp(-rate * std::sin(6));
  };
  expect_exact(found, exact, {{1, 2, 3, 4}, {2, -1, 0, 0.1}}, 1e-5, 1e-4);
}

TEST(Ode, FailsWhereItBlowsUpOrIsStiffAndNowhereElse) {
  const auto solve = [](auto& m, const auto* x) {
    const auto rate = [](auto /*t*/, auto y, auto dy, auto a, auto b) {
      dy[0] = a * y[0] * y[0] - b * (y[0] - 2);
    };
    return solve_ode(m, rate, vector_of(1.0), 0, column_of(ode_times), x[0], x[1]);
  };
  const auto failed = [&](auto& m, const auto* x) { return select(solve(m, x).failed(), 1, 0); };
  const auto last = [&](auto& m, const auto* x) { return solve(m, x)(4, 0); };
  const auto first = [&](auto& m, const auto* x) { return solve(m, x)(0, 0); };
  const Point good = {0.1, 0};
  EXPECT_EQ(value_of(failed, good), 0);
  EXPECT_NEAR(value_of(first, {0.5, 0}), 2, 1e-5);
  for (const Point& bad : {Point{0.5, 0}, {0, 1e6}}) {
    EXPECT_EQ(value_of(failed, bad), 1);
    EXPECT_TRUE(std::isnan(value_of(last, bad)));
    EXPECT_TRUE(answer_of<Reverse<Lanes>>(last, good, bad) ==
                answer_of<Reverse<Lanes>>(last, good, good));
  }
}

TEST(Ode, TheLongestStepFindsAShortPulse) {
  const auto found = [](auto& m, const auto* /*x*/) {
    const auto rate = [](auto t, auto /*y*/, auto dy) { dy[0] = exp(-square((t - 4.3) / 0.01)); };
    return solve_ode(m, rate, vector_of(1.0), 0, column_of(ode_times),
                     Tolerance{.longest_step = 0.02})(4, 0);
  };
  EXPECT_NEAR(value_of(found, {}), 1 + 0.01 * std::sqrt(pi), 1e-5);
}

TEST(Integral, HasSlopesByItsLimitsAndArguments) {
  expect_exact(
      [](auto& m, const auto* x) {
        const auto wave = [](auto t, auto w, auto phase) { return cos(w * t + phase); };
        return integrate(m, wave, x[0], x[1], x[2], x[3]);
      },
      [](const Point& x) {
        return (std::sin(x[2] * x[1] + x[3]) - std::sin(x[2] * x[0] + x[3])) / x[2];
      },
      {{0, 1, 1, 0}, {3, -2, 20, 1}, {2, 2, 1, 0.5}}, 1e-9);
}

TEST(Integral, MayBeInfiniteOrSingularAtItsEnds) {
  expect_exact(
      [](auto& m, const auto* x) {
        const auto gamma = [](auto t, auto shape) { return exp((shape - 1) * log(t) - t); };
        const auto bell = [](auto t, auto mean) { return exp(-square(t - mean)); };
        const auto power = [](auto t, auto shape) { return pow(t, shape - 1); };
        return integrate(m, gamma, 0, inf, x[0]) + integrate(m, bell, -inf, x[1], x[2]) +
               integrate(m, bell, inf, -inf, x[2]) * x[3] + integrate(m, power, 0, x[3], x[0]);
      },
      [](const Point& x) {
        return std::tgamma(x[0]) + std::sqrt(pi) * (std::erfc(x[2] - x[1]) / 2 - x[3]) +
               std::pow(x[3], x[0]) / x[0];
      },
      {{0.5, 1, 0.3, 2}, {6, -1, 12, 0.5}}, 1e-8, 1e-6);
}

TEST(Integral, IsNanIfItDivergesAndZeroIfItsIntegrandIs) {
  const auto found = [](auto& m, const auto* x) {
    return integrate(
        m, [](auto t, auto a, auto b) { return b * pow(t, a); }, 0, 1, x[0], x[1]);
  };
  EXPECT_TRUE(std::isnan(value_of(found, {-1, 1})));
  EXPECT_EQ(value_of(found, {2, 0}), 0);
}

}  // namespace
}  // namespace tercet::model
