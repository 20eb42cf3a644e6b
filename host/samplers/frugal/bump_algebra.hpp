// Bumps as Eigen's matrices. Points are columns.
#pragma once

#include <Eigen/Cholesky>
#include <Eigen/Core>

#include "host/samplers/frugal/blend.hpp"

namespace tercet::frugal {

using Eigen::ArrayXd;
using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;
using Points = Eigen::Ref<const MatrixXd>;

inline auto center_of(const Bump& bump) {
  return VectorXd::Map(bump.center.data(), std::ssize(bump.center));
}

inline auto covariance_of(const Bump& bump) {
  return MatrixXd::Map(bump.covariance.data(), std::ssize(bump.center), std::ssize(bump.center));
}

Bump make_bump(double share, const VectorXd& center, const MatrixXd& covariance);

// The Cholesky factor of its covariance.
MatrixXd factor_of(const Bump& bump);

ArrayXd squared_radii(const Points& points, const VectorXd& center, const MatrixXd& factor);

// One bump with the share, mean and covariance of them all.
Bump merged(const Bumps& bumps);

}  // namespace tercet::frugal
