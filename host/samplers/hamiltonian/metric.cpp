#include "host/samplers/hamiltonian/metric.hpp"

#include <Eigen/Cholesky>
#include <Eigen/Eigenvalues>
#include <Eigen/QR>
#include <algorithm>

#include "kernels/hamiltonian/window.hpp"

namespace tercet {
namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;

// A dense estimate costs the cube of the dimension, and needs more draws than dimensions.
constexpr int most_dense_parameters = 1000;
constexpr double least_draws_per_dense_parameter = 1.4;
// Up to this dimension a dense metric adds little to the cost of a step.
constexpr int most_cheap_dense_parameters = 30;
// A low-rank metric looks at so many of the widest directions, and as many of the narrowest.
constexpr int most_directions = 32;

// A matrix in the device's memory, with a column for each draw. Only small products of it come to
// the host.
class Samples {
 public:
  // Centres each chain on its own mean, so that chains in different modes do not widen the metric.
  Samples(const double* values, const WindowView& window)
      : Samples(*window.device, window.dim, window.draws()) {
    window.device->for_each(i64{window.chains} * window.dim,
                            CenterChains{values, values_.data(), window.iterations, window.dim},
                            window.iterations);
  }

  const double* data() const { return values_.data(); }
  i64 count() const { return count_; }

  // Returns X Y', where X is this matrix and Y the other.
  MatrixXd product(const Samples& other) const {
    MatrixXd result(rows_, other.rows_);
    Mirror<double> lent(values_.device(), {result.data(), result.data() + result.size()},
                        Mirror<double>::blank);
    values_.device().multiply(
        {rows_, other.rows_, count_, {data(), rows_}, {other.data(), other.rows_, true}},
        lent.data());
    lent.fetch();
    return result;
  }

  MatrixXd scatter() const { return product(*this); }

  // Returns the coordinates of each draw along the columns of `directions`.
  Samples along(const MatrixXd& directions) const {
    const Buffer<double> sent(values_.device(),
                              {directions.data(), directions.data() + directions.size()});
    Samples result(values_.device(), directions.cols(), count_);
    values_.device().multiply(
        {directions.cols(), count_, rows_, {sent.data(), rows_, true}, {data(), rows_}},
        result.values_.data());
    return result;
  }

  // Downloads `count` evenly spaced columns.
  MatrixXd some(Eigen::Index count) const {
    MatrixXd columns(rows_, count);
    const std::size_t bytes = sizeof(double) * rows_;
    values_.device().copy(Direction::download, {columns.data(), data(), bytes, std::size_t(count),
                                                bytes, bytes * (count_ / count)});
    return columns;
  }

 private:
  Samples(Device& device, i64 rows, i64 count)
      : rows_(rows), count_(count), values_(device, rows * count) {}

  i64 rows_;
  i64 count_;
  Buffer<double> values_;
};

// The diagonal estimate sqrt(|x| / |g|), with a column for each of `pools` equal sets of chains.
MatrixXd balanced_sds(const WindowView& window, const Samples& x, const Samples& g, int pools) {
  const i64 draws = window.draws() / pools;
  const std::vector<double> sums = reduce(*window.device, i64{pools} * window.dim, draws,
                                          WindowSquares{{}, x.data(), g.data(), draws, window.dim});
  MatrixXd sds(window.dim, pools);
  for (Eigen::Index k = 0; k < sds.size(); ++k)
    sds(k) = std::sqrt(std::sqrt(sums[2 * k]) / std::sqrt(sums[2 * k + 1]));
  return sds;
}

bool is_usable(const VectorXd& sd) { return sd.allFinite() && sd.minCoeff() > 0; }

Metric diagonal_metric(const VectorXd& sd) {
  return {MetricKind::diagonal, {sd.begin(), sd.end()}};
}

Metric dense_metric(const MatrixXd& covariance) {
  const MatrixXd transposed = covariance.llt().matrixU();
  return {MetricKind::dense, {transposed.data(), transposed.data() + transposed.size()}};
}

// A matrix H, with H H' the geometric mean of the first scatter and the inverse of the second.
MatrixXd root_of_mean(MatrixXd of_x, MatrixXd of_g) {
  // Directions that the window did not explore keep the diagonal estimate.
  of_x.diagonal() *= 1 + 1e-10;
  of_g.diagonal() *= 1 + 1e-10;
  // With G = U'U, the S that solves S G S = X is inv(U) sqrt(U X U') inv(U)'.
  const MatrixXd root = of_g.llt().matrixU();
  const MatrixXd inverse =
      root.triangularView<Eigen::Upper>().solve(MatrixXd::Identity(root.rows(), root.rows()));
  const Eigen::SelfAdjointEigenSolver<MatrixXd> middle(root * of_x * root.transpose());
  return inverse * middle.eigenvectors() *
         middle.eigenvalues().cwiseSqrt().cwiseSqrt().asDiagonal();
}

// A direction costs time at every step, so its variance must be off the diagonal estimate by 2.
bool matters(double variance) { return variance > 2 || (variance < 0.5 && variance > 0); }

MatrixXd orthonormal(const MatrixXd& columns) {
  return columns.householderQr().householderQ() *
         MatrixXd::Identity(columns.rows(), std::min(columns.rows(), columns.cols()));
}

// The leading principal directions of the samples once each row is scaled, by subspace iteration
// from some of them.
MatrixXd leading_directions(const Samples& samples, const VectorXd& scales, Eigen::Index count) {
  MatrixXd basis = scales.asDiagonal() * samples.some(count);
  for (int round = 0; round < 2; ++round) {
    basis = orthonormal(scales.asDiagonal() *
                        samples.product(samples.along(scales.asDiagonal() * basis)));
  }
  return basis;
}

// The draws show the wide directions, and the gradients the narrow ones.
Metric low_rank_metric(const VectorXd& sd, const Samples& x, const Samples& g) {
  const Eigen::Index count =
      std::clamp<i64>(std::min<i64>(sd.size(), x.count() / 8), 1, most_directions);
  const VectorXd inverse_sd = sd.cwiseInverse();
  MatrixXd both(sd.size(), 2 * count);
  both << leading_directions(x, inverse_sd, count), leading_directions(g, sd, count);
  const MatrixXd basis = orthonormal(both);
  const MatrixXd half = root_of_mean(x.along(inverse_sd.asDiagonal() * basis).scatter(),
                                     g.along(sd.asDiagonal() * basis).scatter());
  Metric metric = diagonal_metric(sd);
  metric.kind = MetricKind::low_rank;
  if (!half.allFinite()) return metric;

  const Eigen::SelfAdjointEigenSolver<MatrixXd> axes(half * half.transpose());
  std::vector<double> directions;
  for (Eigen::Index k = 0; k < basis.cols(); ++k) {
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

std::optional<Metric> linear_metric(const WindowView& window, std::optional<MetricKind> kind) {
  const Samples x(window.positions, window);
  const Samples g(window.gradients, window);
  const VectorXd sd = balanced_sds(window, x, g, 1);
  if (!is_usable(sd)) return std::nullopt;
  if (kind == MetricKind::diagonal) return diagonal_metric(sd);
  const bool can_be_dense = window.dim <= most_dense_parameters &&
                            least_draws_per_dense_parameter * window.dim <= window.draws();
  if (kind ? kind == MetricKind::low_rank : !can_be_dense) return low_rank_metric(sd, x, g);

  const VectorXd inverse_sd = sd.cwiseInverse();
  const MatrixXd half =
      root_of_mean(inverse_sd.asDiagonal() * x.scatter() * inverse_sd.asDiagonal(),
                   sd.asDiagonal() * g.scatter() * sd.asDiagonal());
  if (!half.allFinite()) return std::nullopt;
  const MatrixXd standardized = half * half.transpose();
  const VectorXd variances =
      Eigen::SelfAdjointEigenSolver<MatrixXd>(standardized, Eigen::EigenvaluesOnly).eigenvalues();
  const auto rank = std::count_if(variances.begin(), variances.end(), matters);
  if (!kind && rank == 0) return diagonal_metric(sd);
  // A step costs 4 dim rank under a low-rank metric, so this one at least halves the 2 dim^2.
  if (!kind && window.dim > most_cheap_dense_parameters &&
      rank <= std::min(2 * most_directions, window.dim / 4))
    return low_rank_metric(sd, x, g);
  return dense_metric(sd.asDiagonal() * standardized * sd.asDiagonal());
}

std::vector<bool> refit_each_chain(const WindowView& window, Metric& diagonals) {
  const MatrixXd sds = balanced_sds(window, Samples(window.positions, window),
                                    Samples(window.gradients, window), window.chains);
  auto factors = MatrixXd::Map(diagonals.factor.data(), window.dim, window.chains);
  std::vector<bool> moved(window.chains);
  for (int chain = 0; chain < window.chains; ++chain) {
    moved[chain] = is_usable(sds.col(chain));
    if (moved[chain]) factors.col(chain) = sds.col(chain);
  }
  return moved;
}

Metric stan_metric(const WindowView& window, MetricKind kind) {
  const auto n = static_cast<double>(window.iterations);
  const double weight = n / (n + 5) / (n - 1);
  const double floor = 1e-3 * 5 / (n + 5);
  if (kind == MetricKind::diagonal) {
    const Samples x(window.positions, window);
    const i64 rows = i64{window.chains} * window.dim;
    const std::vector<double> sums =
        reduce(*window.device, rows, window.iterations,
               WindowSquares{{}, x.data(), x.data(), window.iterations, window.dim});
    const auto squares = MatrixXd::Map(sums.data(), WindowSquares::terms, rows).row(0);
    return diagonal_metric((weight * squares.transpose().array() + floor).sqrt());
  }
  Metric all = {MetricKind::dense};
  WindowView one = window;
  one.chains = 1;
  for (int chain = 0; chain < window.chains; ++chain) {
    const Samples x(window.positions + chain * one.draws() * window.dim, one);
    const Metric own =
        dense_metric(weight * x.scatter() + floor * MatrixXd::Identity(window.dim, window.dim));
    all.factor.insert(all.factor.end(), own.factor.begin(), own.factor.end());
  }
  return all;
}

WindowMoments moments_of(const WindowView& window) {
  const int dim = window.dim;
  const i64 draws = window.draws();
  Buffer<double> offsets(*window.device, dim);
  window.device->reduce(dim, draws, WindowOffsets{{}, window.positions, dim}, offsets.data());
  const std::vector<double> sums =
      reduce(*window.device, dim, draws,
             WindowJumps{{}, window.positions, offsets.data(), draws, window.iterations, dim});
  const auto all = Eigen::ArrayXXd::Map(sums.data(), WindowJumps::terms, dim);
  const auto squares = all.row(WindowJumps::square);
  const double correlation = 1 - 0.5 * (all.row(WindowJumps::squared_jump) / squares).minCoeff();
  WindowMoments moments = {std::vector<double>(2 * dim), (1 - correlation) / (1 + correlation)};
  for (int i = 0; i < dim; ++i) {
    moments.spread[i] = all(WindowJumps::value, i) / draws;
    moments.spread[dim + i] = squares(i) > 0 ? std::sqrt(draws / squares(i)) : 0;
  }
  return moments;
}

}  // namespace tercet
