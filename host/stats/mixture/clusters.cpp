#include "host/stats/mixture/clusters.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <optional>

#include "host/stats/log_sum.hpp"
#include "host/stats/mixture/algebra.hpp"

namespace tercet {
namespace {

// A bound has this much more volume than its points need, since they do not reach its true edge.
const double log_enlargement = std::log(1.25);
// A cut must shrink the volume by this much, and is not tried where the ellipsoid is this close to
// the expected volume.
const double log_worthwhile = std::log(1.5);

double log_ball_volume(double dim) {
  return 0.5 * dim * std::log(std::numbers::pi) - std::lgamma(0.5 * dim + 1);
}

struct Cut {
  double separation = 0;  // The share of the variance that lies between the two sides.
  Index column = 0;
  double threshold = 0;
};

// Otsu's threshold, on a histogram of each column.
Cut best_cut(const MatrixXd& coordinates) {
  constexpr int bins = 64;
  const auto n = static_cast<double>(coordinates.rows());
  Cut best;
  for (Index column = 0; column < coordinates.cols(); ++column) {
    const auto x = coordinates.col(column);  // Of mean zero.
    const double low = x.minCoeff();
    const double width = (x.maxCoeff() - low) / bins;
    if (!(width > 0)) continue;
    std::array<double, bins> counts = {};
    std::array<double, bins> sums = {};
    for (const double value : x) {
      const int bin = std::min(bins - 1, static_cast<int>((value - low) / width));
      counts[bin] += 1;
      sums[bin] += value;
    }
    const double total = x.squaredNorm();
    double count = 0;
    double sum = 0;
    for (int bin = 0; bin + 1 < bins; ++bin) {
      count += counts[bin];
      sum += sums[bin];
      const double separation = sum * sum * n / (count * (n - count)) / total;
      if (separation > best.separation) best = {separation, column, low + (bin + 1) * width};
    }
  }
  return best;
}

std::array<std::vector<Index>, 2> divide(const MatrixXd& coordinates) {
  const Cut cut = best_cut(coordinates);
  std::array<std::vector<Index>, 2> sides;
  for (Index k = 0; k < coordinates.rows(); ++k)
    sides[coordinates(k, cut.column) < cut.threshold ? 0 : 1].push_back(k);
  return sides;
}

class EllipsoidFitter {
 public:
  EllipsoidFitter(Index points, Index dim, double log_volume)
      : total_points_(points), dim_(dim), log_point_volume_(log_volume - std::log(points)) {}

  struct Cover {
    std::vector<Cluster> clusters;
    std::vector<VectorXd> strays;  // Points in groups too small to have a shape.
  };

  // Cuts recursively, and keeps a cut if it pays once the parts have been cut in their turn.
  Cover cover(const MatrixXd& points) const {
    const Index n = points.rows();
    MatrixXd coordinates(n, 2 * dim_);
    const std::optional<Cluster> whole =
        n >= 3 * dim_ + 3 ? fit(points, coordinates) : std::nullopt;
    Cover single;
    if (!whole) {
      for (const auto& point : points.rowwise()) single.strays.emplace_back(point);
      return single;
    }
    single.clusters = {*whole};
    if (whole->log_volume < log_expected(n) + log_worthwhile) return single;

    const auto sides = divide(coordinates);
    if (sides[0].empty() || sides[1].empty()) return single;
    Cover parts = cover(points(sides[0], Eigen::all));
    const Cover other = cover(points(sides[1], Eigen::all));
    parts.clusters.insert(parts.clusters.end(), other.clusters.begin(), other.clusters.end());
    parts.strays.insert(parts.strays.end(), other.strays.begin(), other.strays.end());
    return log_cost(parts) + log_worthwhile < log_cost(single) ? parts : single;
  }

  void add_pieces(const MatrixXd& points, int depth, std::vector<Cluster>& pieces) const {
    MatrixXd coordinates(points.rows(), 2 * dim_);
    const std::optional<Cluster> whole =
        points.rows() >= 10 * dim_ ? fit(points, coordinates) : std::nullopt;
    if (!whole) return;
    if (depth == 0) return pieces.push_back(*whole);
    for (const std::vector<Index>& side : divide(coordinates))
      add_pieces(points(side, Eigen::all), depth - 1, pieces);
  }

  // A stray point takes the shape of the nearest cluster, since it may be the last of a like mode.
  Cluster around_stray(const VectorXd& point, const std::vector<Cluster>& clusters) const {
    const auto distance = [&](const Cluster& cluster) {
      return (point - VectorXd::Map(cluster.center.data(), dim_)).squaredNorm();
    };
    const auto nearest = std::ranges::min_element(clusters, {}, distance);
    return moved_copy(nearest != clusters.end() ? *nearest : ball(), values_of(point), 1,
                      1.0 / total_points_);
  }

  // Also gives the points' offsets from the centre, plain and then whitened.
  std::optional<Cluster> fit(const MatrixXd& points, MatrixXd& coordinates) const {
    const VectorXd center = points.colwise().mean();
    auto offsets = coordinates.leftCols(dim_);
    offsets = points.rowwise() - center.transpose();
    const Eigen::LLT<MatrixXd> cholesky(offsets.transpose().lazyProduct(offsets) /
                                        (points.rows() - 1));
    const RowMatrix factor = cholesky.matrixL();
    coordinates.rightCols(dim_) = cholesky.matrixU().solve<Eigen::OnTheRight>(offsets);
    const double radius = std::sqrt(coordinates.rightCols(dim_).rowwise().squaredNorm().maxCoeff());
    const double log_volume =
        log_ball_volume(dim_) + factor.diagonal().array().log().sum() + dim_ * std::log(radius);
    if (cholesky.info() != Eigen::Success || !std::isfinite(log_volume)) return std::nullopt;

    // An ellipsoid fitted to n points is too tight. As in Akaike's criterion, its log volume grows
    // by twice its number of parameters over n.
    const double overfit = dim_ * (dim_ + 3.0) / points.rows();
    const double grown =
        std::max(log_volume + log_enlargement + overfit, log_expected(points.rows()));
    return Cluster{{center.begin(), center.end()},
                   {factor.data(), factor.data() + factor.size()},
                   radius * std::exp((grown - log_volume) / dim_),
                   grown,
                   static_cast<double>(points.rows()) / total_points_};
  }

 private:
  double log_expected(Index points) const {
    return log_point_volume_ + std::log(points) + log_enlargement;
  }

  Cluster ball() const {
    const double log_volume = log_expected(2 << std::min<Index>(dim_, 4));
    const double radius = std::sqrt(dim_ + 2.0);
    const RowMatrix factor = RowMatrix::Identity(dim_, dim_) *
                             std::exp((log_volume - log_ball_volume(dim_)) / dim_) / radius;
    return {{}, {factor.data(), factor.data() + factor.size()}, radius, log_volume, 0};
  }

  static double log_cost(const Cover& cover) {
    if (cover.clusters.empty()) return infinity();
    double sum = -infinity();
    for (const Cluster& cluster : cover.clusters) sum = log_add(sum, cluster.log_volume);
    return sum + std::log1p(static_cast<double>(cover.strays.size()) / cover.clusters.size());
  }

  Index total_points_;
  Index dim_;
  double log_point_volume_;
};

}  // namespace

std::vector<Cluster> find_clusters(std::span<const double> points, int dim, double log_volume) {
  const auto count = static_cast<Index>(points.size()) / dim;
  const EllipsoidFitter fitter(count, dim, log_volume);
  const EllipsoidFitter::Cover cover = fitter.cover(as_rows(points, dim));
  std::vector<Cluster> clusters = cover.clusters;
  for (const VectorXd& stray : cover.strays) {
    clusters.push_back(fitter.around_stray(stray, cover.clusters));
  }
  return clusters;
}

std::vector<Cluster> cut_into_pieces(std::span<const double> points, int dim, int depth) {
  const auto count = static_cast<Index>(points.size()) / dim;
  std::vector<Cluster> pieces;
  EllipsoidFitter(count, dim, -infinity()).add_pieces(as_rows(points, dim), depth, pieces);
  return pieces;
}

double EllipsoidTable::assign(std::span<const Cluster> clusters) {
  std::vector<double> records;
  count_ = static_cast<int>(clusters.size());
  double total = 0;
  double log_unit = 0;
  std::vector<double> blocks;
  for (int k = 0; const Cluster& cluster : clusters) {
    const auto dim = static_cast<Index>(cluster.center.size());
    const RowMatrix factor = cluster.radius * RowMatrix::Map(cluster.factor.data(), dim, dim);
    const RowMatrix inverse =
        factor.triangularView<Eigen::Lower>().solve(MatrixXd::Identity(dim, dim));
    const double log_determinant = factor.diagonal().array().log().sum();
    if (records.empty()) log_unit = -log_determinant;
    total += cluster.share;
    records.push_back(total);
    records.insert(records.end(), cluster.center.begin(), cluster.center.end());
    records.insert(records.end(), factor.data(), factor.data() + factor.size());
    records.insert(records.end(), inverse.data(), inverse.data() + inverse.size());

    constexpr int block = EllipsoidSet::block;
    const int size = EllipsoidSet::block_size(static_cast<int>(dim));
    if (k % block == 0) blocks.resize(blocks.size() + size);
    std::size_t at = blocks.size() - size + k++ % block;
    blocks[at] = cluster.share * std::exp(-log_determinant - log_unit);
    for (const double coordinate : cluster.center) blocks[at += block] = coordinate;
    for (Index i = 0; i < dim; ++i) {
      for (Index j = 0; j <= i; ++j) blocks[at += block] = inverse(i, j);
    }
  }
  records.insert(records.end(), blocks.begin(), blocks.end());
  on_device_.assign(records);
  return log_unit;
}

}  // namespace tercet
