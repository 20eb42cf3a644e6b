#include <gtest/gtest.h>

#include <cmath>

#include "host/stats/transport/map.hpp"

namespace tercet {
namespace {

constexpr int dim = 3;

// With every kind of step. The frame is a shear.
TransportMap whole_map() {
  const int parent = plain_feature(0);
  return TransportMap({.center = {0.3, -1, 2},
                       .width = {0.1, 0.05, 2},
                       .gains = {0.5},
                       .axes = {0.6, 0, 0.8},
                       .nodes = {{1, {{parent, parent, 0.4}}, {{level_feature(0), 0, 0.3}}},
                                 {2, {{parent, plain_feature(1), 0.2}}, {}, 0.1, 1.5, 0.6, 0.2}},
                       .warps = {0.6, 0, -1},
                       .frames = {1, 0.5, 0, 0, 1, 0, 0, 0, 1, 1, -0.5, 0, 0, 1, 0, 0, 0, 1},
                       .scale = 0.9,
                       .freedom = 7});
}

TEST(TransportMap, ItsInverseAndVolumeAndGradientMatchTheForwardMap) {
  constexpr double step = 1e-6;
  const TransportMap map = whole_map();
  std::vector<double> work(std::size_t{map_work_vectors} * dim);
  const MapView view(map.numbers().data(), dim, work.data());
  const std::vector<double> ys = normal_draws(20, dim, 1, 1);
  const double pull[dim] = {1, -2, 0.5};  // The gradient of a density that is linear in x.
  for (const double* y = ys.data(); y != ys.data() + ys.size(); y += dim) {
    double x[dim];
    double slopes[dim][dim];
    double expected[dim] = {};
    for (int j = 0; j < dim; ++j) {
      double moved[dim] = {y[0], y[1], y[2]};
      double below[dim];
      moved[j] = y[j] + step;
      expected[j] = view.forward(moved, x);
      moved[j] = y[j] - step;
      expected[j] = (expected[j] - view.forward(moved, below)) / (2 * step);
      for (int i = 0; i < dim; ++i) {
        slopes[i][j] = (x[i] - below[i]) / (2 * step);
        expected[j] += pull[i] * slopes[i][j];
      }
    }
    double volume = 0;
    for (int j = 0; j < dim; ++j) {
      volume += slopes[0][j] * (slopes[1][(j + 1) % dim] * slopes[2][(j + 2) % dim] -
                                slopes[1][(j + 2) % dim] * slopes[2][(j + 1) % dim]);
    }
    EXPECT_NEAR(view.forward(y, x), std::log(volume), 1e-6);
    double back[dim];
    EXPECT_NEAR(view.inverse(nullptr, x, back), std::log(volume), 1e-6);
    double gradient[dim] = {pull[0], pull[1], pull[2]};
    view.pull_back(gradient);
    for (int j = 0; j < dim; ++j) {
      EXPECT_NEAR(back[j], y[j], 1e-10);
      EXPECT_NEAR(gradient[j], expected[j], 1e-5);
    }
  }
}

// Under the base's own draws, the mean of any density over the base's is 1.
TEST(TransportMap, ItsBaseDrawsFromItsOwnDensity) {
  constexpr int count = 200'000;
  const TransportMap map = whole_map();
  const MapView<double> view(map.numbers().data(), dim, nullptr);
  for (const double sd : {1.0, 4.0}) {
    double sum = 0;
    double squares = 0;
    for (int k = 0; k < count; ++k) {
      Random random(1, Purpose::simulation, k, 0);
      double y[dim];
      view.draw_base(random, y);
      const double ratio = std::exp(-0.5 * inner_product(y, y, dim) / (sd * sd) -
                                    dim * (half_log_two_pi + std::log(sd)) - view.log_base(y));
      sum += ratio / count;
      squares += ratio * ratio / count;
    }
    EXPECT_NEAR(sum, 1, 4 * std::sqrt((squares - sum * sum) / count));
  }
}

// A bend and a funnel keep the entropy of the normal that they come from, and so does a rotation.
TEST(TransportMap, AFitFindsABendAndAFunnelAlongAnyAxes) {
  const auto divergence = [](double angle, bool tries_frame) {
    std::vector<double> points = normal_draws(8000, dim, 1, 2);
    for (double* x = points.data(); x != points.data() + points.size(); x += dim) {
      const double bent = x[1] + 1.5 * x[0] * x[0];
      x[2] *= std::exp(0.8 * x[0]);
      x[1] = std::cos(angle) * bent + std::sin(angle) * x[0];
      x[0] = std::cos(angle) * x[0] - std::sin(angle) * bent;
    }
    const TransportMap map = fit_map(nullptr, points, dim, nullptr, tries_frame).map;
    double mean = 0;
    for (const double each : map.log_densities(nullptr, points)) mean += each / 8000;
    return -mean - dim * (half_log_two_pi + 0.5);
  };
  // The defensive parts alone cost 0.07.
  EXPECT_LT(divergence(0, false), 0.15);
  EXPECT_LT(divergence(0.5, true), 0.2);
  EXPECT_GT(divergence(0.5, false), 0.3);
}

}  // namespace
}  // namespace tercet
