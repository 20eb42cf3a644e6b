// Large factorisations: their answers, and that they can be stopped.
#include <fmt/core.h>

#include <random>

#include "host/app/run/execute.hpp"
#include "host/app/run/set_up.hpp"
#include "host/base/watch.hpp"
#include "host/models/linear/gram_axes.hpp"
#include "problems/built_in_model.hpp"
#include "tests/app/cli/program.hpp"

namespace tercet {
namespace {

linear::Matrix normal_matrix(i64 rows, i64 columns) {
  std::mt19937_64 engine(1);
  std::normal_distribution normal;
  linear::Matrix matrix(rows, columns);
  for (i64 j = 0; j < columns; ++j) {
    for (double& value : matrix.column(j)) value = normal(engine);
  }
  return matrix;
}

linear::Matrix gram_of(const linear::Matrix& a) {
  linear::Matrix gram(a.columns(), a.columns());
  linear::multiply_transposed(a.all(), a.all(), gram.all());
  return gram;
}

RunRequest regression_of(i64 rows, i64 columns, linear::Family family) {
  const linear::Matrix values = normal_matrix(rows, columns + 1);
  std::string text = "y";
  for (i64 j = 0; j < columns; ++j) text += fmt::format(",x{}", j);
  for (i64 i = 0; i < rows; ++i) {
    for (i64 j = 0; j <= columns; ++j)
      text += fmt::format("{}{:.3f}", j == 0 ? '\n' : ',', values(i, j));
  }
  RunRequest request;
  request.model.model = "linear";
  request.model.data_file = "<data>";
  request.model.rows = std::make_shared<table::Table>(text, "<data>", table::Wanted{{"y"}});
  request.model.linear.family = family;
  request.device = DeviceChoice::cpu;
  request.seed = 1;
  return request;
}

TEST(LargeFactors, ATriangleKeepsTheGramMatrix) {
  for (const i64 rows : {150, 400}) {
    linear::Matrix a = normal_matrix(rows, 250);
    const linear::Matrix before = gram_of(a);
    linear::triangularize(a.all());
    const linear::Matrix after = gram_of(a);
    for (std::size_t k = 0; k < after.values().size(); ++k)
      ASSERT_NEAR(after.values()[k], before.values()[k], 1e-10);
    EXPECT_EQ(a(149, 148), 0);
  }
}

TEST(LargeFactors, GramAxesAreARotationThatMakesColumnsOrthogonal) {
  const linear::Matrix a = normal_matrix(400, 300);
  linear::Matrix rotated = a;
  ThreadPool pool(2);
  const linear::Matrix axes = linear::rotate_to_gram_axes(rotated, pool);
  linear::Matrix product(400, 300);
  linear::multiply(a.all(), axes.all(), product.all());
  const linear::Matrix unit = gram_of(axes);
  const linear::Matrix overlaps = gram_of(rotated);
  for (i64 j = 0; j < 300; ++j) {
    for (i64 k = 0; k < 300; ++k) {
      ASSERT_NEAR(unit(j, k), j == k ? 1 : 0, 1e-13);
      ASSERT_NEAR(j == k ? 0 : overlaps(j, k), 0, 1e-10);
      ASSERT_NEAR(product(j, k), rotated(j, k), 1e-12);
    }
  }
}

TEST(LargeFactors, AnIllConditionedMatrixIsLeftToJacobi) {
  linear::Matrix scaled = normal_matrix(400, 300);
  linear::Matrix collinear = scaled;
  for (double& value : scaled.column(7)) value *= 1e6;
  std::ranges::copy(collinear.column(3), collinear.column(7).begin());
  ThreadPool pool(1);
  for (const linear::Matrix& a : {scaled, collinear}) {
    linear::Matrix rotated = a;
    EXPECT_EQ(linear::rotate_to_gram_axes(rotated, pool)(5, 5), 1);
    EXPECT_EQ(rotated.values(), a.values());
  }
}

// The time is said to be spent, so that nothing rests on the machine's speed.
TEST(LinearLimits, EveryMethodStopsOnceItsTimeHasGone) {
  using linear::Family;
  ThreadPool pool(2);
  for (const auto& [rows, columns] : {std::pair(60, 20), {20, 500}}) {
    for (const Family family : {Family::scaled, Family::lasso, Family::horseshoe}) {
      RunRequest request = regression_of(rows, columns, family);
      const auto setup = set_up_run(request, {});
      request.set_up_seconds = 2 * default_max_seconds;
      EXPECT_THROW(execute(request, setup, pool, {}), OutOfTime) << rows << ' ' << int(family);
      const std::atomic<bool> stopped = true;
      EXPECT_THROW(set_up_run(request, {.interrupt = &stopped}), Interrupted);
      const Watch late({}, 1, 10);
      EXPECT_THROW(set_up(request.model), OutOfTime);
    }
  }
}

// Just past the limit there is still time for an answer, from fewer draws.
TEST(LinearLimits, ReadingCountsAgainstTheLimit) {
  ThreadPool pool(1);
  for (const linear::Family family : {linear::Family::scaled, linear::Family::lasso}) {
    RunRequest request = regression_of(60, 20, family);
    request.settings.ess = 1e6;
    request.set_up_seconds = request.settings.max_seconds = 1e4;
    const Result result = execute(request, set_up(request.model), pool, {}).result;
    ASSERT_FALSE(result.findings.empty());
    EXPECT_EQ(result.findings.back().rule, Rule::time_limit);
    EXPECT_LT(result.draws.count(), 1e6);
  }
}

}  // namespace
}  // namespace tercet
