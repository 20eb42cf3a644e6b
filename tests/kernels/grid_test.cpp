#include "kernels/grid.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <functional>
#include <vector>

#include "tests/support/calculus.hpp"

namespace tercet {
namespace {

GridLine line_through(const RealFunction& log_density) {
  GridLine line{};
  for (int k = 0; k < 4; ++k) line.v[k] = log_density(GridCell::abscissa(k));
  return line;
}

// The cell [1, 1 + width]^dim, once its worker has been told the density at every node.
GridCell judged_cell(int dim, double width, const std::function<double(const double*)>& density) {
  GridCell cell{};
  for (int axis = 0; axis < dim; ++axis) {
    cell.low[axis] = 1;
    cell.width[axis] = width;
  }
  GridJob job{};
  job.workers = 1;
  job.dim = dim;
  job.cells = &cell;
  std::vector<double> scratch(GridJob::scratch_size(dim));
  GridJob::Worker<int, SoloTeam> worker(job, 0, dim, scratch.data(), {});
  while (const double* point = worker.propose()) {
    Answer answer{};
    answer.log_like = density(point);
    worker.tell(answer);
  }
  return cell;
}

TEST(GridCell, IntegratesDegreeSevenExactlyInEachDimension) {
  for (int dim = 1; dim <= max_grid_dim; ++dim) {
    const GridCell cell = judged_cell(dim, 2, [&](const double* x) {
      double sum = -1e4;  // Far below the range of exp.
      for (int axis = 0; axis < dim; ++axis) sum += (7 - axis) * std::log(x[axis]);
      return sum;
    });
    double exact = -1e4;
    for (int axis = 0; axis < dim; ++axis) {
      exact += std::log((std::pow(3, 8 - axis) - 1) / (8 - axis));
    }
    EXPECT_NEAR(cell.log_mass, exact, 1e-11);
    EXPECT_NEAR(cell.log_volume, dim * std::log(2), 1e-15);
  }
}

TEST(GridCell, ItsErrorCoversAPeakOfAnyWidthAndPlace) {
  for (const double sd : {1e-4, 0.01, 0.1, 0.3, 1.0}) {
    for (int i = 0; i <= 20; ++i) {
      const double peak = 1 + i / 20.0;
      const GridCell cell =
          judged_cell(1, 1, [&](const double* x) { return -0.5 * std::pow((*x - peak) / sd, 2); });
      const double scale = sd * std::sqrt(2.0);
      const double exact = sd * std::sqrt(two_pi) / 2 *
                           (std::erf((2 - peak) / scale) - std::erf((1 - peak) / scale));
      EXPECT_LE(std::log(std::abs(std::exp(cell.log_mass) - exact)), cell.log_error)
          << sd << " at " << peak;
    }
  }
}

TEST(GridCell, FindsItsRoughestAxis) {
  for (int axis = 0; axis < 3; ++axis) {
    const GridCell cell = judged_cell(3, 1, [&](const double* x) {
      return x[0] + x[1] + x[2] - 40 * std::pow(x[axis] - 1.5, 2);
    });
    EXPECT_EQ(cell.roughest_axis, axis);
  }
}

TEST(GridCell, AnEmptyCellHasNoMassAndAnEdgeIsRough) {
  const GridCell empty = judged_cell(2, 1, [](const double*) { return -infinity(); });
  EXPECT_EQ(empty.log_mass, -infinity());
  EXPECT_EQ(empty.log_error, -infinity());
  const GridCell half =
      judged_cell(2, 1, [](const double* x) { return x[1] < 1.5 ? 0 : -infinity(); });
  EXPECT_NEAR(half.log_mass, std::log(0.5), 1e-14);
  EXPECT_GE(half.log_error, half.log_mass);
  EXPECT_EQ(half.roughest_axis, 1);
}

TEST(GridLine, ItsCeilingBoundsEveryParabola) {
  for (const double curvature : {0.01, 1.0, 100.0, 1e8}) {
    for (int i = -50; i <= 150; ++i) {
      const double peak = i / 100.0;
      const auto parabola = [&](double x) { return -curvature * (x - peak) * (x - peak); };
      ASSERT_GE(line_through(parabola).ceiling(), parabola(std::fmin(std::fmax(peak, 0), 1)))
          << curvature << " at " << peak;
    }
  }
}

TEST(GridLine, ASlopeHasNoBendAndAnExactCeiling) {
  const GridLine slope = line_through([](double x) { return 2 - 3 * x; });
  EXPECT_NEAR(slope.bend(), 0, 1e-15);
  EXPECT_NEAR(slope.ceiling(), 2, 1e-14);
  EXPECT_EQ(line_through([](double) { return 5; }).roughness(), 0);
}

}  // namespace
}  // namespace tercet
