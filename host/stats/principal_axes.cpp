#include "host/stats/principal_axes.hpp"

#include <cmath>

// g++ 12 warns about its own AVX-512 intrinsics wherever Eigen inlines them.
#pragma GCC diagnostic push
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif
#include <Eigen/Core>
#include <Eigen/Eigenvalues>
#pragma GCC diagnostic pop

namespace tercet::diagnostics {
namespace {

constexpr Eigen::Index most_exact_dimensions = 64;
constexpr Eigen::Index leading_axes = 8;
constexpr int subspace_iterations = 4;
constexpr double least_variance = 1e-12;  // Along a flatter axis there is only rounding noise.

using Solver = Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd>;

// Centres the column and gives it unit length. Returns the term that does the same.
AxisTerm standardize(std::size_t parameter, Eigen::Ref<Eigen::VectorXd> column) {
  const double first = column[0];
  const double origin = first + (column.array() - first).mean();
  column.array() -= origin;
  const double reach = column.cwiseAbs().maxCoeff();
  const double slope = 1 / (reach * (column / reach).norm());
  column *= slope;
  return {parameter, origin, slope};
}

// Gram-Schmidt. A column that depends on the earlier ones becomes zero.
void orthonormalize(Eigen::MatrixXd& basis) {
  for (Eigen::Index j = 0; j < basis.cols(); ++j) {
    const double before = basis.col(j).squaredNorm();
    for (Eigen::Index k = 0; k < j; ++k)
      basis.col(j) -= basis.col(k).dot(basis.col(j)) * basis.col(k);
    const double after = basis.col(j).squaredNorm();
    basis.col(j) *= after > least_variance * before ? 1 / std::sqrt(after) : 0;
  }
}

// A basis for the directions of most variance. Subspace iteration costs time linear in dimension.
Eigen::MatrixXd leading_subspace(const Eigen::MatrixXd& points) {
  Eigen::MatrixXd basis(points.cols(), leading_axes);
  for (Eigen::Index j = 0; j < leading_axes; ++j) {
    basis.col(j) = points.row(j * points.rows() / leading_axes);
  }
  for (int iteration = 0; iteration < subspace_iterations; ++iteration) {
    const Eigen::MatrixXd projected = points * basis;
    basis.noalias() = points.transpose() * projected;
    orthonormalize(basis);
  }
  return basis;
}

}  // namespace

std::vector<Axis> principal_axes(std::span<const std::span<const double>> columns,
                                 std::span<const std::size_t> parameters,
                                 std::span<const std::size_t> rows) {
  Eigen::MatrixXd points(rows.size(), parameters.size());
  Axis standard;
  for (Eigen::Index j = 0; j < points.cols(); ++j) {
    for (Eigen::Index i = 0; i < points.rows(); ++i) points(i, j) = columns[parameters[j]][rows[i]];
    standard.push_back(standardize(parameters[j], points.col(j)));
  }

  Eigen::MatrixXd basis;
  if (points.cols() <= most_exact_dimensions) {
    basis.setIdentity(points.cols(), points.cols());
  } else {
    basis = leading_subspace(points);
    points = points * basis;
  }
  const Eigen::MatrixXd correlation = points.transpose() * points;
  const Solver solver(correlation);
  if (solver.info() != Eigen::Success) return {};
  const Eigen::MatrixXd directions = basis * solver.eigenvectors();

  std::vector<Axis> axes;
  for (Eigen::Index k = 0; k < directions.cols(); ++k) {
    if (solver.eigenvalues()[k] < least_variance) continue;
    Axis& axis = axes.emplace_back(standard);
    for (Eigen::Index j = 0; j < directions.rows(); ++j) axis[j].slope *= directions(j, k);
  }
  return axes;
}

}  // namespace tercet::diagnostics
