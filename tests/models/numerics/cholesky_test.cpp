// Against Eigen's LU decomposition and its own factor.
#include "kernels/model/numerics/cholesky.hpp"

#include <Eigen/Dense>

#include "tests/models/numerics/modes.hpp"

namespace tercet::model {
namespace {

template <class X>
auto covariance_entry(const X& x, int i, int j) {
  return x[0] * exp(-x[1] * std::abs(i - j)) + (i == j ? 1.0 + i : 0.0) * x[2];
}

TEST(Cholesky, SolvesMultipliesAndGivesTheDeterminant) {
  static constexpr int n = 7;
  const auto found = [](auto& m, const auto* x) {
    const auto factor = cholesky(m, n, [&](int i, int j) { return covariance_entry(x, i, j); });
    const auto b = lazy(n, [&](int i) { return sin(x[3] + i); });
    const auto weights = lazy(n, [](int i) { return 1.0 + i * i; });
    return log_determinant(factor) + factor(2, 5) +
           dot(weights, cholesky_solve(m, factor, b) + 2 * solve_lower(m, factor, b) +
                            3 * solve_upper(m, factor, b) + 4 * (factor * b));
  };
  const auto exact = [](const Point& x) {
    Eigen::MatrixXd matrix(n, n);
    Eigen::VectorXd b(n);
    Eigen::VectorXd weights(n);
    for (int i = 0; i < n; ++i) {
      for (int j = 0; j < n; ++j) matrix(i, j) = covariance_entry(x, i, j);
      b[i] = std::sin(x[3] + i);
      weights[i] = 1 + i * i;
    }
    const Eigen::MatrixXd lower = matrix.llt().matrixL();
    const Eigen::MatrixXd inverse = lower.inverse();
    const Eigen::MatrixXd all =
        matrix.inverse() + 2 * inverse + 3 * inverse.transpose() + 4 * lower;
    return std::log(matrix.determinant()) + weights.dot(all * b);
  };
  expect_exact(found, exact, {{2, 0.3, 0.1, 1}, {0.5, 0.01, 0.02, -2}});
}

TEST(Cholesky, ItsTapeGrowsAsTheSquareOfItsSize) {
  constexpr int n = 60;
  const auto found = [](auto& m, const auto* x) {
    return log_determinant(cholesky(m, n, [&](int i, int j) { return i == j ? x[0] : x[1]; }));
  };
  const Answer answer = answer_of<Reverse<Lanes>>(found, {3, 1}, {3, 1});
  EXPECT_NEAR(answer.value, (n - 1) * std::log(2) + std::log(n + 2), 1e-12);
  EXPECT_NEAR(answer.slopes[0], (n - 1) / 2.0 + 1.0 / (n + 2), 1e-12);
  EXPECT_LT(answer.tape_nodes, 3 * n * n);
}

TEST(Cholesky, OfDataIsPrecomputed) {
  const double entries[] = {4, 2, 2, 10};
  Storage<Number<double, Untracked>> m;
  const CholeskyFactor<double> factor = cholesky(m, Matrix{entries, 2, 2});
  EXPECT_EQ(std::vector(factor.items, factor.items + 3), (std::vector{2.0, 1.0, 3.0}));
  EXPECT_TRUE(m.arrays.empty());
}

TEST(Cholesky, SaysWhereTheMatrixIsNotPositiveDefinite) {
  const auto failed = [](auto& m, const auto* x) {
    const auto entry = [&](int i, int j) { return i == j ? x[i] : x[3]; };
    return select(cholesky(m, 3, entry).failed(), 1.0, 0.0);
  };
  EXPECT_EQ(value_of(failed, {2, 2, 2, 1}), 0);
  for (const Point& at : {Point{-1, 2, 2, 0}, {2, 0, 2, 0}, {2, 2, 0, 0}, {1, 1, 9, 2}})
    EXPECT_EQ(value_of(failed, at), 1);
}

}  // namespace
}  // namespace tercet::model
