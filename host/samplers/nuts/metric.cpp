#include "host/samplers/nuts/metric.hpp"

#include <Eigen/Cholesky>
#include <Eigen/Eigenvalues>

namespace tercet {
namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;

auto as_matrix(const double* values, const WindowView& window) {
  return MatrixXd::Map(values, window.dim, Eigen::Index{window.chains} * window.iterations);
}

// Each chain about its own mean, so that chains in different modes do not widen the metric.
MatrixXd centered(const double* values, const WindowView& window) {
  MatrixXd columns = as_matrix(values, window);
  for (int chain = 0; chain < window.chains; ++chain) {
    auto own = columns.middleCols(Eigen::Index{chain} * window.iterations, window.iterations);
    const VectorXd first = own.col(0);  // Taken off first, so a chain at rest gives exact zeros.
    own.colwise() -= first;
    own.colwise() -= own.rowwise().mean().eval();
  }
  return columns;
}

Metric diagonal_metric(const VectorXd& sd) {
  return {MetricKind::diagonal, {sd.begin(), sd.end()}};
}

Metric dense_metric(const MatrixXd& covariance) {
  const MatrixXd transposed = covariance.llt().matrixU();
  return {MetricKind::dense, {transposed.data(), transposed.data() + transposed.size()}};
}

}  // namespace

std::optional<Metric> metric_from_gradients(const WindowView& window, MetricKind kind) {
  MatrixXd x = centered(window.positions, window);
  MatrixXd g = centered(window.gradients, window);
  const VectorXd sd = x.rowwise().norm().cwiseQuotient(g.rowwise().norm()).cwiseSqrt();
  if (!sd.allFinite() || sd.minCoeff() <= 0) return std::nullopt;
  if (kind == MetricKind::diagonal) return diagonal_metric(sd);

  x = sd.cwiseInverse().asDiagonal() * x;
  g = sd.asDiagonal() * g;
  MatrixXd of_x = x * x.transpose();
  MatrixXd of_g = g * g.transpose();
  // Directions that the window did not explore keep the diagonal estimate.
  of_x.diagonal() *= 1 + 1e-10;
  of_g.diagonal() *= 1 + 1e-10;
  // With G = U'U, the S that solves S G S = X is inv(U) sqrt(U X U') inv(U)'.
  const MatrixXd root = of_g.llt().matrixU();
  const MatrixXd inverse =
      root.triangularView<Eigen::Upper>().solve(MatrixXd::Identity(window.dim, window.dim));
  const Eigen::SelfAdjointEigenSolver<MatrixXd> middle(root * of_x * root.transpose());
  const MatrixXd half = sd.asDiagonal() * inverse * middle.eigenvectors() *
                        middle.eigenvalues().cwiseSqrt().cwiseSqrt().asDiagonal();
  if (!half.allFinite()) return std::nullopt;
  return dense_metric(half * half.transpose());
}

Metric classic_metric(const WindowView& window, MetricKind kind) {
  const MatrixXd x = centered(window.positions, window);
  const auto n = static_cast<double>(x.cols());
  const double weight = n / (n + 5) / (n - 1);
  const double floor = 1e-3 * 5 / (n + 5);
  if (kind == MetricKind::diagonal) {
    return diagonal_metric((weight * x.rowwise().squaredNorm().array() + floor).sqrt());
  }
  return dense_metric(weight * x * x.transpose() + floor * MatrixXd::Identity(x.rows(), x.rows()));
}

double mixing_rate(const WindowView& window) {
  const auto x = as_matrix(window.positions, window);
  const VectorXd variance = (x.colwise() - x.rowwise().mean().eval()).rowwise().squaredNorm();
  VectorXd jumps = VectorXd::Zero(window.dim);
  for (Eigen::Index k = 0; k < x.cols(); ++k) {
    if (k % window.iterations > 0) jumps += (x.col(k) - x.col(k - 1)).cwiseAbs2();
  }
  const double correlation = 1 - 0.5 * jumps.cwiseQuotient(variance).minCoeff();
  return (1 - correlation) / (1 + correlation);
}

}  // namespace tercet
