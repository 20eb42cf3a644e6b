// A mixture's arrays as Eigen's matrices, for the sources of host/stats. Points are rows.
#pragma once

#include <Eigen/Cholesky>
#include <Eigen/Core>

#include "host/stats/mixture/mixture.hpp"

namespace tercet {

using Eigen::ArrayXd;
using Eigen::ArrayXXd;
using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;
using RowMatrix = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

inline MatrixXd as_rows(std::span<const double> values, Index dim) {
  return RowMatrix::Map(values.data(), std::ssize(values) / dim, dim);
}

inline std::span<const double> values_of(const auto& matrix) {
  return {matrix.data(), static_cast<std::size_t>(matrix.size())};
}

// ln (share_k f_k(x)) as [point][component]. The prior's term follows the components'.
ArrayXXd log_terms(const StudentMixture& mixture, const MatrixXd& points);

// The expectation step: each term's part of the density at each point, and the log of that density.
struct Responsibilities {
  explicit Responsibilities(ArrayXXd terms);

  ArrayXXd parts;
  ArrayXd log_density;
};

}  // namespace tercet
