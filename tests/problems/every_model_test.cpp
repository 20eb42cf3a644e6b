// What the backends rely on in any model.
#include <gtest/gtest.h>

#include <cmath>

#include "tests/problems/evaluator.hpp"
#include "tests/support/calculus.hpp"
#include "tests/support/models.hpp"

namespace tercet {
namespace {

TEST(EveryModel, GradientsMatchFiniteDifferences) {
  for (const auto& setup : varied_setups()) {
    SCOPED_TRACE(label_of(setup));
    const Evaluator evaluator(setup);
    for (const Point& point : prior_draws(setup.target, Space::unconstrained, 20)) {
      const Point answer = evaluator.answer(Space::unconstrained, point);
      for (int i = 0; i < setup.target.dim(); ++i) {
        const auto along_axis = [&](double u) {
          Point moved = point;
          moved[i] = u;
          const Point there = evaluator.answer(Space::unconstrained, moved);
          return there[0] + there[1];
        };
        const double slope = derivative(along_axis, point[i], 1e-5);
        ASSERT_NEAR(answer[2 + i], slope, 1e-7 * (10 + std::abs(slope) + std::abs(answer[0])))
            << setup.target.parameters[i].name;
      }
    }
  }
}

TEST(EveryModel, HasOneLikelihoodInAllCoordinates) {
  for (const auto& setup : varied_setups()) {
    SCOPED_TRACE(label_of(setup));
    const Evaluator evaluator(setup);
    const auto answers_in = [&](Space space) {
      return evaluator.answers(space, prior_draws(setup.target, space, 50));
    };
    const std::vector<Point> natural = answers_in(Space::natural);
    for (const Space space : {Space::unit, Space::unconstrained}) {
      const std::vector<Point> other = answers_in(space);
      for (std::size_t k = 0; k < other.size(); ++k) {
        ASSERT_NEAR(other[k][0], natural[k][0], 1e-9 * (1 + std::abs(natural[k][0])));
      }
    }
  }
}

TEST(EveryModel, SimdMatchesScalar) {
  for (const auto& setup : varied_setups()) {
    SCOPED_TRACE(label_of(setup));
    for (const Space space : all_spaces) {
      const std::vector<Point> points = prior_draws(setup.target, space, 101);
      const std::vector<Point> simd = Evaluator(setup, Arithmetic::simd).answers(space, points);
      const std::vector<Point> scalar = Evaluator(setup, Arithmetic::scalar).answers(space, points);
      for (std::size_t k = 0; k < points.size(); ++k) {
        for (std::size_t i = 0; i < scalar[k].size(); ++i) {
          const double size = 1 + std::abs(scalar[k][0]) + std::abs(scalar[k][i]);
          ASSERT_NEAR(simd[k][i], scalar[k][i], 1e-9 * size) << "row " << i;
        }
      }
    }
  }
}

TEST(EveryModel, AnAnswerDependsOnNeitherItsLaneNorItsNeighbours) {
  for (const auto& setup : varied_setups()) {
    SCOPED_TRACE(label_of(setup));
    const Evaluator evaluator(setup);
    const int count = 2 * evaluator.lanes() + 1;
    for (const Space space : all_spaces) {
      const std::vector<Point> points = prior_draws(setup.target, space, count);
      std::vector<std::vector<Point>> crowds = {points};
      for (const double extreme : {1e-300, 1 - 0x1p-53, 700.0, -1e15, 1e300, std::nan("")}) {
        crowds.emplace_back(count, Point(points[0].size(), extreme));
      }
      for (int lane = 0; lane < count; ++lane) {
        const Point alone = evaluator.answer(space, points[lane]);
        for (std::vector<Point> crowd : crowds) {
          crowd[lane] = points[lane];
          ASSERT_EQ(evaluator.answers(space, crowd)[lane], alone);
        }
      }
    }
  }
}

TEST(EveryModel, HasZeroDensityOutsideItsPrior) {
  for (const auto& setup : varied_setups()) {
    SCOPED_TRACE(label_of(setup));
    const Evaluator evaluator(setup);
    for (const Space space : {Space::unit, Space::natural}) {
      for (int i = 0; i < setup.target.dim(); ++i) {
        const Prior& prior = setup.target.parameters[i].prior;
        if (space == Space::natural && !prior.has_low()) continue;
        Point point = prior_draws(setup.target, space, 1)[0];
        point[i] = (space == Space::unit ? 0 : prior.low) - 0.01;
        EXPECT_EQ(evaluator.answer(space, point), Point(2, -infinity()));
      }
    }
  }
}

}  // namespace
}  // namespace tercet
