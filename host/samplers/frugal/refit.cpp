// Weighted expectation-maximisation of a normal mixture (Cappe et al. 2008), whose size follows
// Akaike's criterion with the Kish ESS for the number of points.
#include <algorithm>
#include <cmath>

#include "host/samplers/frugal/bump_algebra.hpp"
#include "host/samplers/nested/clusters.hpp"
#include "host/stats/weighted.hpp"

namespace tercet::frugal {
namespace {

constexpr double lightest_share = 1e-7;
// A bump's earlier shape counts as this many points, so that one with few points cannot collapse.
constexpr double memory = 2;

struct Cloud {
  MatrixXd points;
  ArrayXd weights;  // They sum to 1.
  double ess;
};

// Without the points of less than `least` of the largest weight.
Cloud cloud_of(const Points& points, const ArrayXd& weights, double least) {
  const auto is_kept = (weights > least * weights.maxCoeff()).eval();
  Cloud cloud = {MatrixXd(points.rows(), is_kept.count()), ArrayXd(is_kept.count()), 0};
  for (Index k = 0, kept = 0; k < points.cols(); ++k) {
    if (!is_kept[k]) continue;
    cloud.points.col(kept) = points.col(k);
    cloud.weights[kept++] = weights[k];
  }
  cloud.weights /= cloud.weights.sum();
  cloud.ess = 1 / cloud.weights.square().sum();
  return cloud;
}

struct Memberships {
  Eigen::ArrayXXd shares;  // [point][bump]
  double mean_log_density;
};

Memberships memberships(const Bumps& bumps, const Cloud& cloud) {
  Eigen::ArrayXXd terms(cloud.points.cols(), bumps.size());
  for (Index k = 0; k < terms.cols(); ++k) {
    const MatrixXd factor = factor_of(bumps[k]);
    terms.col(k) = std::log(bumps[k].share) - factor.diagonal().array().log().sum() -
                   0.5 * squared_radii(cloud.points, center_of(bumps[k]), factor);
  }
  const ArrayXd top = terms.rowwise().maxCoeff();
  terms = (terms.colwise() - top).max(-100.0).exp();
  const ArrayXd sum = terms.rowwise().sum();
  terms.colwise() /= sum;
  return {std::move(terms), (cloud.weights * (top + sum.log())).sum()};
}

// Light points are dropped by systematic roulette, and the survivors carry their weight. Each bump
// keeps enough of its own, however light it is.
Cloud thinned(const Bumps& bumps, const Cloud& cloud) {
  const auto dim = static_cast<double>(cloud.points.rows());
  Eigen::ArrayXXd parts = memberships(bumps, cloud).shares.colwise() * cloud.weights;
  parts.rowwise() /= parts.colwise().sum().eval();
  const ArrayXd chances = (8 * (150 + dim * (dim + 3)) * parts.rowwise().maxCoeff()).min(1.0);
  ArrayXd weights = ArrayXd::Zero(chances.size());
  double due = 0.5;
  for (Index k = 0; k < chances.size(); ++k) {
    if ((due += chances[k]) < 1) continue;
    due -= 1;
    weights[k] = cloud.weights[k] / chances[k];
  }
  return cloud_of(cloud.points, weights, 0);
}

Bumps maximized(const Bumps& start, const Cloud& cloud, int steps) {
  Bumps bumps = start;
  const Index dim = cloud.points.rows();
  for (int step = 0; step < steps; ++step) {
    const Eigen::ArrayXXd shares = memberships(bumps, cloud).shares;
    for (Index k = 0; k < shares.cols(); ++k) {
      ArrayXd weights = cloud.weights * shares.col(k);
      const double share = weights.sum();
      weights /= share;
      const double trust = 1 / (1 + memory * weights.square().sum());
      MatrixXd offsets = cloud.points.transpose();
      VectorXd center(dim);
      MatrixXd covariance(dim, dim);
      for (Index i = 0; i < dim; ++i) {
        center[i] = offsets.col(i).dot(weights.matrix());
        offsets.col(i).array() -= center[i];
        const VectorXd weighted = offsets.col(i).array() * weights;
        for (Index j = 0; j <= i; ++j)
          covariance(i, j) = covariance(j, i) = weighted.dot(offsets.col(j));
      }
      bumps[k] =
          make_bump(share, center, trust * covariance + (1 - trust) * covariance_of(start[k]));
    }
  }
  return bumps;
}

// The gain of the two over the one, in units of Akaike's penalty for a bump.
double advantage(const Bumps& two, const Bump& one, const Cloud& cloud) {
  const auto dim = static_cast<double>(cloud.points.rows());
  const double gain = memberships(two, cloud).mean_log_density - std::log(merged(two).share) -
                      memberships({one}, cloud).mean_log_density + std::log(one.share);
  return cloud.ess * gain / (1 + dim * (dim + 3) / 2);
}

// Either side of the clearest cut through the cloud.
Bumps halves(const Cloud& cloud) {
  const Index dim = cloud.points.rows();
  std::vector<double> points;
  for (const std::size_t k :
       resample({cloud.weights.data(), std::size_t(cloud.weights.size())}, 200 * dim + 200, 0.5))
    points.insert(points.end(), &cloud.points(0, k), &cloud.points(0, k) + dim);
  Bumps bumps;
  for (const Cluster& piece : cut_into_pieces(points, static_cast<int>(dim), 1)) {
    const auto transposed = MatrixXd::Map(piece.factor.data(), dim, dim);
    bumps.push_back(make_bump(piece.share, VectorXd::Map(piece.center.data(), dim),
                              transposed.transpose().lazyProduct(transposed)));
  }
  return bumps;
}

// The bump, and a small one where it falls furthest short.
Bumps with_patch(const Bump& bump, const Cloud& cloud) {
  Index heaviest = 0;
  cloud.weights.maxCoeff(&heaviest);
  const double variance = std::pow(0.05, 2.0 / (cloud.points.rows() + 1));
  return {make_bump(0.9, center_of(bump), covariance_of(bump)),
          make_bump(0.1, cloud.points.col(heaviest), variance * covariance_of(bump))};
}

Bumps split(const Bump& bump, const Cloud& own) {
  Bumps best = {bump};
  double most = 1.5;  // Above 1, since the best of several tries flatters itself.
  for (const Bumps& start : {halves(own), with_patch(bump, own)}) {
    if (start.size() != 2) continue;
    Bumps two = maximized(start, own, 10);
    const double gain = advantage(two, bump, own);
    if (!(gain > most)) continue;
    most = gain;
    for (Bump& part : two) part.share *= bump.share;
    best = std::move(two);
  }
  return best;
}

// Each bump either merges with the one that it overlaps most, splits, or stays.
Bumps regrouped(const Bumps& bumps, const Cloud& cloud) {
  const Eigen::ArrayXXd shares = memberships(bumps, cloud).shares;
  const auto part_of = [&](const ArrayXd& share) {
    return cloud_of(cloud.points, cloud.weights * share, 1e-4);
  };
  std::vector<bool> is_merged(bumps.size());
  Bumps result;
  for (Index k = 0; k < shares.cols(); ++k) {
    if (is_merged[k]) continue;
    Index partner = -1;
    double most_overlap = 0.05;
    for (Index j = k + 1; j < shares.cols(); ++j) {
      const double overlap = (cloud.weights * shares.col(k) * shares.col(j)).sum() /
                             std::min(bumps[k].share, bumps[j].share);
      if (is_merged[j] || overlap < most_overlap) continue;
      most_overlap = overlap;
      partner = j;
    }
    if (partner >= 0) {
      const Bumps two = {bumps[k], bumps[partner]};
      if (advantage(two, merged(two), part_of(shares.col(k) + shares.col(partner))) < 0.7) {
        is_merged[partner] = true;
        result.push_back(merged(two));
        continue;
      }
    }
    const bool has_room = result.size() + bumps.size() - k < most_bumps;
    for (Bump& part : has_room ? split(bumps[k], part_of(shares.col(k))) : Bumps{bumps[k]})
      result.push_back(std::move(part));
  }
  return result;
}

Bumps settled(const Bumps& start, const Cloud& cloud) {
  Bumps bumps = maximized(start, cloud, start.size() > 1 ? 4 : 1);
  std::erase_if(bumps, [](const Bump& bump) { return !(bump.share > lightest_share); });
  return bumps.empty() ? start : bumps;
}

}  // namespace

Bumps refit(const Bumps& bumps, std::span<const double> scores, std::span<const double> weights) {
  const Index count = std::ssize(weights);
  const auto points = MatrixXd::Map(scores.data(), std::ssize(scores) / count, count);
  const Cloud cloud = thinned(bumps, cloud_of(points, ArrayXd::Map(weights.data(), count), 1e-8));
  return settled(regrouped(settled(bumps, cloud), cloud), cloud);
}

}  // namespace tercet::frugal
