// The singular value decomposition by one-sided Jacobi rotations. Unlike Eigen's, it keeps its
// relative accuracy however the columns are scaled, as they are by units and by wide priors.
#pragma once

#include "host/base/thread_pool.hpp"
#include "host/models/linear/matrix.hpp"

namespace tercet::linear {

// Rotates the columns of `a` until they are orthogonal, and returns the product of the rotations,
// V. A column that only rounding has left becomes zero.
Matrix orthogonalize(Matrix& a, ThreadPool& pool);

}  // namespace tercet::linear
