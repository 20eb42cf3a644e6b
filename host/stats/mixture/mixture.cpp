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

}  // namespace

double log_peak_density(double freedom, double dim) {
  if (freedom == infinity()) return -dim * half_log_two_pi;
  return log_gamma(0.5 * (freedom + dim)) - log_gamma(0.5 * freedom) -
         0.5 * dim * std::log(0.5 * two_pi * freedom);
}

ArrayXXd log_terms(const StudentMixture& mixture, const MatrixXd& points) {
  constexpr double freedom = Mixture::freedom;
  const double log_norm = log_peak_density(freedom, mixture.dim) + std::log1p(-mixture.prior_share);
  ArrayXXd terms(points.rows(), mixture.components.size() + 1);
  Index k = 0;
  for (const Cluster& component : mixture.components) {
    terms.col(k++) = std::log(component.share) + log_norm - component.log_determinant() -
                     0.5 * (freedom + mixture.dim) *
                         (1 + squared_radii(component, points) * (1 / freedom)).log();
  }
  terms.col(k) = std::log(mixture.prior_share);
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

Mixture StudentMixture::upload(EllipsoidTable& table) const {
  if (components.empty()) return {{}, 1, 0, 1};
  const double log_unit =
      table.assign(components) + log_peak_density(Mixture::freedom, dim) + std::log1p(-prior_share);
  return {table.on_device(), prior_share, log_unit,
          std::max(prior_share * std::exp(-log_unit), 1e-300)};
}

void fit_shares(StudentMixture& mixture, std::span<const double> points) {
  const ArrayXd shares =
      Responsibilities(log_terms(mixture, as_rows(points, mixture.dim))).parts.colwise().mean();
  // A tenth of the old share stays, so that the noise of one sample cannot remove a component.
  Index k = 0;
  for (Cluster& each : mixture.components) each.share = 0.1 * each.share + shares[k++];
  mixture.prior_share = shares[k];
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
