#pragma once

#include "problems/problem.hpp"

namespace tercet {

// The Fourier series at these rows' times. Its scatter is the jitter.
RowMeans sinusoid_means(const Setup& setup, const Columns& rows);

}  // namespace tercet
