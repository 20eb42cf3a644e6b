#include <algorithm>
#include <cmath>

#include "host/stats/mixture/algebra.hpp"

namespace tercet {
namespace {

// |F^-1 (x - center)|^2, by forward substitution on all points at once.
ArrayXd squared_radii(const Cluster& component, MatrixXd points) {
  const Index dim = points.cols();
  ArrayXd sum = ArrayXd::Zero(points.rows());
  for (Index i = 0; i < dim; ++i) {
    points.col(i).array() -= component.center[i];
    for (Index j = 0; j < i; ++j) points.col(i) -= component.factor[i * dim + j] * points.col(j);
    points.col(i) *= 1 / component.factor[i * dim + i];
    sum += points.col(i).array().square();
  }
  return sum;
}

// Of a Student-t of unit scale, at its centre.
double log_peak_density(double freedom, double dim) {
  if (freedom == infinity()) return -dim * half_log_two_pi;
  return std::lgamma(0.5 * (freedom + dim)) - std::lgamma(0.5 * freedom) -
         0.5 * dim * std::log(0.5 * two_pi * freedom);
}

}  // namespace

ArrayXXd log_terms(const Components& components, const MatrixXd& points, double freedom) {
  const auto dim = static_cast<double>(points.cols());
  ArrayXXd terms(points.rows(), components.size());
  for (Index k = 0; const Cluster& component : components) {
    ArrayXd fall = squared_radii(component, points);
    if (freedom < infinity()) fall = (freedom + dim) * (1 + fall * (1 / freedom)).log();
    terms.col(k++) = std::log(component.share) + log_peak_density(freedom, dim) -
                     component.log_determinant() - 0.5 * fall;
  }
  return terms;
}

ArrayXXd log_terms(const StudentMixture& mixture, const MatrixXd& points) {
  const Index count = std::ssize(mixture.components);
  ArrayXXd terms = log_terms(mixture.components, points, mixture.degrees_of_freedom());
  terms += std::log1p(-mixture.prior_share);
  if (mixture.coordinates == Coordinates::normal_scores)
    terms.colwise() += (0.5 * points.array().square() + half_log_two_pi).rowwise().sum().eval();
  terms.conservativeResize(Eigen::NoChange, count + 1);
  terms.col(count) = std::log(mixture.prior_share);
  return terms;
}

Responsibilities::Responsibilities(ArrayXXd terms)
    : parts(std::move(terms)), log_density(parts.rowwise().maxCoeff()) {
  parts = (parts.colwise() - log_density).max(-100.0).exp();
  const ArrayXd sum = parts.rowwise().sum();
  parts.colwise() /= sum;
  log_density += sum.log();
}

std::vector<double> StudentMixture::log_densities(std::span<const double> points) const {
  const ArrayXd values = Responsibilities(log_terms(*this, as_rows(points, dim))).log_density;
  return {values.begin(), values.end()};
}

void StudentMixture::draw(Random random, double* point) const {
  random.fill_normal(point, dim);
  double choice = random.uniform();
  const auto chosen = std::ranges::find_if(components, [&](const Cluster& each) {
    return (choice -= (1 - prior_share) * each.share) < 0;
  });
  if (chosen == components.end()) return;
  double chi_squared = 0;
  for (int k = 0; k < degrees_of_freedom() / 2; ++k) chi_squared -= 2 * std::log(random.uniform());
  const double scale = std::sqrt(degrees_of_freedom() / chi_squared);
  for (int i = dim - 1; i >= 0; --i) {
    double sum = 0;
    for (int j = 0; j <= i; ++j) sum += chosen->factor[i * dim + j] * point[j];
    point[i] = chosen->center[i] + scale * sum;
  }
}

Mixture StudentMixture::upload(EllipsoidTable& table) const {
  if (components.empty()) return {{}, 1, 0, 1};
  const double log_unit =
      table.assign(components) + log_peak_density(Mixture::freedom, dim) + std::log1p(-prior_share);
  return {table.on_device(), prior_share, log_unit,
          std::max(prior_share * std::exp(-log_unit), 1e-300)};
}

Cluster component_of(double share, std::span<const double> center,
                     std::span<const double> covariance) {
  MatrixXd matrix = as_rows(covariance, std::ssize(center));
  // Rounding can leave a very thin component short of positive definite.
  matrix.diagonal().array() = matrix.diagonal().array() * (1 + 1e-13) + 1e-32;
  const RowMatrix factor = matrix.llt().matrixL();
  return {
      {center.begin(), center.end()}, {factor.data(), factor.data() + factor.size()}, 1, 0, share};
}

MatrixXd covariance_of(const Cluster& component) {
  const MatrixXd factor = as_rows(component.factor, std::ssize(component.center));
  return factor.lazyProduct(factor.transpose());
}

Cluster merged(const Components& components) {
  const Index dim = std::ssize(components.front().center);
  double share = 0;
  VectorXd center = VectorXd::Zero(dim);
  for (const Cluster& each : components) {
    share += each.share;
    center += each.share * VectorXd::Map(each.center.data(), dim);
  }
  center /= share;
  MatrixXd covariance = MatrixXd::Zero(dim, dim);
  for (const Cluster& each : components) {
    const VectorXd offset = VectorXd::Map(each.center.data(), dim) - center;
    covariance +=
        each.share / share * (covariance_of(each) + offset.lazyProduct(offset.transpose()));
  }
  return component_of(share, values_of(center), values_of(covariance));
}

Cluster moved_copy(Cluster component, std::span<const double> center, double scale, double share) {
  component.center.assign(center.begin(), center.end());
  for (double& entry : component.factor) entry *= scale;
  component.share = share;
  return component;
}

Nearest nearest_component(const Components& components, std::span<const double> point) {
  Nearest nearest;
  for (std::size_t k = 0; k < components.size(); ++k) {
    const double radius2 = squared_radii(components[k], as_rows(point, std::ssize(point)))[0];
    if (radius2 < nearest.radius2) nearest = {k, radius2};
  }
  return nearest;
}

}  // namespace tercet
