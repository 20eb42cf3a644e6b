#include <algorithm>
#include <cmath>

#include "host/samplers/frugal/bump_algebra.hpp"

namespace tercet::frugal {
namespace {

// Insurance against a fit that is too narrow: some draws come from the prior, and some from one
// wide bump over all the others.
constexpr double prior_share = 0.01;
constexpr double wide_share = 0.04;
constexpr double wide_variance = 2.5;

}  // namespace

Bump make_bump(double share, const VectorXd& center, const MatrixXd& covariance) {
  return {share,
          {center.data(), center.data() + center.size()},
          {covariance.data(), covariance.data() + covariance.size()}};
}

Bump prior_bump(int dim) { return make_bump(1, VectorXd::Zero(dim), MatrixXd::Identity(dim, dim)); }

MatrixXd factor_of(const Bump& bump) {
  MatrixXd covariance = covariance_of(bump);
  // Rounding can leave a very thin bump short of positive definite.
  covariance.diagonal().array() = covariance.diagonal().array() * (1 + 1e-13) + 1e-32;
  return covariance.llt().matrixL();
}

ArrayXd squared_radii(const Points& points, const VectorXd& center, const MatrixXd& factor) {
  MatrixXd offsets = (points.colwise() - center).transpose();
  ArrayXd sum = ArrayXd::Zero(points.cols());
  // Forward substitution, on all points at once.
  for (Index i = 0; i < center.size(); ++i) {
    for (Index j = 0; j < i; ++j) offsets.col(i) -= factor(i, j) * offsets.col(j);
    offsets.col(i) *= 1 / factor(i, i);
    sum += offsets.col(i).array().square();
  }
  return sum;
}

Bump merged(const Bumps& bumps) {
  const Index dim = std::ssize(bumps.front().center);
  double share = 0;
  VectorXd center = VectorXd::Zero(dim);
  for (const Bump& bump : bumps) {
    share += bump.share;
    center += bump.share * center_of(bump);
  }
  center /= share;
  MatrixXd covariance = MatrixXd::Zero(dim, dim);
  for (const Bump& bump : bumps) {
    const VectorXd offset = center_of(bump) - center;
    covariance +=
        bump.share / share * (covariance_of(bump) + offset.lazyProduct(offset.transpose()));
  }
  return make_bump(share, center, covariance);
}

double nearest_radius2(const Bumps& bumps, std::span<const double> score) {
  const auto point = MatrixXd::Map(score.data(), std::ssize(score), 1);
  double least = infinity();
  for (const Bump& bump : bumps)
    least = std::min(least, squared_radii(point, center_of(bump), factor_of(bump))[0]);
  return least;
}

double log_volume(const Bump& bump) {
  return factor_of(bump).diagonal().array().log().sum() + bump.center.size() * half_log_two_pi;
}

Blend::Blend(const Bumps& bumps, double evenness)
    : dim_(static_cast<int>(bumps.front().center.size())), prior_share_(prior_share) {
  const auto add = [&](double share, const Bump& bump, double variance) {
    const MatrixXd factor = std::sqrt(variance) * factor_of(bump);
    parts_.push_back({share, bump.center, {factor.data(), factor.data() + factor.size()}});
  };
  const Bump whole = merged(bumps);
  add(wide_share, whole, wide_variance);
  for (const Bump& bump : bumps) {
    const double share = std::lerp(bump.share / whole.share, 1.0 / bumps.size(), evenness);
    add((1 - prior_share - wide_share) * share, bump, 1);
  }
}

void Blend::draw(Random random, double* score) const {
  random.fill_normal(score, dim_);
  double choice = random.uniform();
  const auto part =
      std::ranges::find_if(parts_, [&](const Part& each) { return (choice -= each.share) < 0; });
  if (part == parts_.end()) return;
  double chi_squared = 0;
  for (int k = 0; k < freedom() / 2; ++k) chi_squared -= 2 * std::log(random.uniform());
  const double scale = std::sqrt(freedom() / chi_squared);
  for (int i = dim_ - 1; i >= 0; --i) {
    double sum = 0;
    for (int j = 0; j <= i; ++j) sum += part->factor[j * dim_ + i] * score[j];
    score[i] = part->center[i] + scale * sum;
  }
}

std::vector<double> Blend::log_densities(std::span<const double> scores) const {
  const auto points = MatrixXd::Map(scores.data(), dim_, std::ssize(scores) / dim_);
  const ArrayXd log_prior =
      -0.5 * points.colwise().squaredNorm().transpose().array() - dim_ * half_log_two_pi;
  const double nu = freedom();
  const double log_norm = std::lgamma(0.5 * (nu + dim_)) - std::lgamma(0.5 * nu) -
                          0.5 * dim_ * std::log(0.5 * two_pi * nu);
  ArrayXd top = ArrayXd::Constant(points.cols(), std::log(prior_share_));
  ArrayXd sum = ArrayXd::Ones(points.cols());
  for (const Part& part : parts_) {
    const MatrixXd factor = MatrixXd::Map(part.factor.data(), dim_, dim_);
    const ArrayXd radii = squared_radii(points, VectorXd::Map(part.center.data(), dim_), factor);
    const ArrayXd term = std::log(part.share) + log_norm - factor.diagonal().array().log().sum() -
                         0.5 * (nu + dim_) * (1 + radii / nu).log() - log_prior;
    const ArrayXd lesser = (-(term - top).abs()).max(-700.0).exp();
    sum = (term > top).select(sum * lesser + 1, sum + lesser);
    top = top.max(term);
  }
  top += sum.log();
  return {top.data(), top.data() + top.size()};
}

}  // namespace tercet::frugal
