// A start for Jacobi's rotations, which leaves them two or three sweeps in place of a dozen.
#pragma once

#include "host/base/thread_pool.hpp"
#include "host/models/linear/matrix.hpp"

namespace tercet::linear {

// Multiplies `a` by the eigenvectors of a'a, and returns them. That costs its small singular values
// as many digits as its condition number has. So it leaves an ill-conditioned matrix as it is, and
// a small one too, and returns the identity.
Matrix rotate_to_gram_axes(Matrix& a, ThreadPool& pool);

}  // namespace tercet::linear
