#include "kernels/model/numerics/interpolation.hpp"

#include "tests/models/numerics/modes.hpp"

namespace tercet::model {
namespace {

const std::vector<double> test_knots = {0, 0.5, 2, 2.25, 4};

// Sums of |x - knot| are the broken lines.
TEST(Interpolation, LinesJoinTheKnotsAndHoldTheirEnds) {
  const auto broken = [](const auto& x, double at) {
    return x[0] * std::abs(at - 0.5) + x[1] * std::abs(at - 2.25) + x[2];
  };
  expect_exact(
      [&](auto& m, const auto* x) {
        const auto heights = lazy(5, [&](int k) { return broken(x, test_knots[k]); });
        const auto line = interpolate(m, column_of(test_knots), heights);
        const auto of_data = interpolate(m, column_of(test_knots), 2 * column_of(test_knots));
        return line(x[3]) + sum(line(column_of(test_knots) + 0.1)) + of_data(x[3]);
      },
      [&](const Point& x) {
        const double within = std::clamp(x[3], 0.0, 4.0);
        double total = broken(x, within) + 2 * within;
        for (const double knot : test_knots) total += broken(x, std::min(knot + 0.1, 4.0));
        return total;
      },
      {{1, 2, 3, 0.2}, {1, 2, 3, -1}, {1, 2, 3, 7}, {1, -2, 3, 2.1}, {-1, 2, 0, 3}});
}

// Sums of |x - knot|^3 are the cubic splines. These have no curvature at the ends.
TEST(Interpolation, ANaturalSplineIsReproduced) {
  const auto bump = [](double at, double knot) {
    const auto cube = [&](double from) { return std::pow(std::abs(at - from), 3); };
    return cube(knot) - (1 - knot / 4) * cube(0) - knot / 4 * cube(4);
  };
  const auto curve = [&](const auto& x, double at) {
    return x[0] * bump(at, 0.5) + x[1] * bump(at, 2.25) + x[2] * at;
  };
  expect_exact(
      [&](auto& m, const auto* x) {
        const auto heights = lazy(5, [&](int k) { return curve(x, test_knots[k]); });
        return cubic_spline(m, column_of(test_knots), heights)(x[3]);
      },
      [&](const Point& x) { return curve(x, x[3]); },
      {{1, 2, 3, 0.2}, {1, 2, 3, 1}, {1, -2, 3, 2.1}, {-1, 2, 0, 3}});
}

TEST(Antiderivative, ItsErrorFallsAsTheFourthPowerOfThePieces) {
  for (const int pieces : {10, 100}) {
    const auto found = [&](auto& m, const auto* x) {
      const auto table = antiderivative(
          m, [&](double t) { return x[0] * exp(x[1] * t); }, 1, 2, pieces);
      return table(x[2]) + table(2.0);
    };
    const auto exact = [](const Point& x) {
      return x[0] / x[1] * (std::exp(x[1] * x[2]) + std::exp(2 * x[1]) - 2 * std::exp(x[1]));
    };
    expect_exact(found, exact, {{1, 1, 1.234}, {3, -2, 1.987}}, 0.01 * std::pow(pieces, -4),
                 0.03 * std::pow(pieces, -3));
    EXPECT_TRUE(std::isnan(value_of(found, {1, 1, 2.01})));
  }
}

}  // namespace
}  // namespace tercet::model
