#include "host/samplers/nuts/metric.hpp"

#include <Eigen/Cholesky>
#include <Eigen/Eigenvalues>
#include <Eigen/QR>
#include <algorithm>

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

// A matrix H, with H H' the geometric mean of the covariance of x and the inverse of that of g.
MatrixXd root_of_mean(const MatrixXd& x, const MatrixXd& g) {
  MatrixXd of_x = x * x.transpose();
  MatrixXd of_g = g * g.transpose();
  // Directions that the window did not explore keep the diagonal estimate.
  of_x.diagonal() *= 1 + 1e-10;
  of_g.diagonal() *= 1 + 1e-10;
  // With G = U'U, the S that solves S G S = X is inv(U) sqrt(U X U') inv(U)'.
  const MatrixXd root = of_g.llt().matrixU();
  const MatrixXd inverse =
      root.triangularView<Eigen::Upper>().solve(MatrixXd::Identity(x.rows(), x.rows()));
  const Eigen::SelfAdjointEigenSolver<MatrixXd> middle(root * of_x * root.transpose());
  return inverse * middle.eigenvectors() *
         middle.eigenvalues().cwiseSqrt().cwiseSqrt().asDiagonal();
}

// For a variance along a direction, relative to the diagonal estimate.
bool matters(double variance) { return variance > 2 || (variance < 0.5 && variance > 0); }

MatrixXd orthonormal(const MatrixXd& columns) {
  return columns.householderQr().householderQ() *
         MatrixXd::Identity(columns.rows(), std::min(columns.rows(), columns.cols()));
}

// The leading principal directions, by subspace iteration from some of the samples.
MatrixXd leading_directions(const MatrixXd& samples, Eigen::Index count) {
  MatrixXd basis = samples(Eigen::all, Eigen::seqN(0, count, samples.cols() / count));
  for (int round = 0; round < 2; ++round)
    basis = orthonormal(samples * (samples.transpose() * basis));
  return basis;
}

// x and g are standardised. The draws show the wide directions, and the gradients the narrow ones.
Metric low_rank_metric(const VectorXd& sd, const MatrixXd& x, const MatrixXd& g) {
  const Eigen::Index count = std::clamp<Eigen::Index>(std::min(x.rows(), x.cols() / 8), 1, 32);
  MatrixXd both(x.rows(), 2 * std::min(count, x.rows()));
  both << leading_directions(x, count), leading_directions(g, count);
  const MatrixXd basis = orthonormal(both);
  const MatrixXd half = root_of_mean(basis.transpose() * x, basis.transpose() * g);
  Metric metric = diagonal_metric(sd);
  metric.kind = MetricKind::low_rank;
  if (!half.allFinite()) return metric;

  const Eigen::SelfAdjointEigenSolver<MatrixXd> axes(half * half.transpose());
  std::vector<double> directions;
  for (Eigen::Index k = 0; k < basis.cols(); ++k) {
    // A direction costs time at every step, so it must matter.
    const double variance = axes.eigenvalues()(k);
    if (!matters(variance)) continue;
    const VectorXd direction = basis * axes.eigenvectors().col(k);
    directions.insert(directions.end(), direction.begin(), direction.end());
    metric.factor.push_back(std::sqrt(variance) - 1);
    ++metric.rank;
  }
  metric.factor.insert(metric.factor.end(), directions.begin(), directions.end());
  return metric;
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
  if (kind == MetricKind::low_rank) return low_rank_metric(sd, x, g);
  const MatrixXd half = root_of_mean(x, g);
  if (!half.allFinite()) return std::nullopt;
  const MatrixXd standardized = half * half.transpose();
  const VectorXd variances =
      Eigen::SelfAdjointEigenSolver<MatrixXd>(standardized, Eigen::EigenvaluesOnly).eigenvalues();
  Metric metric = dense_metric(sd.asDiagonal() * standardized * sd.asDiagonal());
  metric.nearly_diagonal = std::none_of(variances.begin(), variances.end(), matters);
  return metric;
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

bool looks_normal(const WindowView& window) {
  if (window.chains * window.iterations < 10 * window.dim) return false;
  const auto whitened = [&](const double* values) -> MatrixXd {
    const MatrixXd columns = centered(values, window);
    return (columns * columns.transpose()).llt().matrixL().solve(columns);
  };
  // The sum of the squared canonical correlations, each of which is 1 for a normal.
  const double shared =
      (whitened(window.positions) * whitened(window.gradients).transpose()).squaredNorm();
  return std::abs(window.dim - shared) < 0.3;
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
