// A linear model's data from a matrix, in a .npy file or in memory. Its columns are x1, x2 and so
// on.
#pragma once

#include "host/models/linear/dataset.hpp"
#include "host/models/linear/options.hpp"

namespace tercet::linear {

// The response is another such file, or the number of a column. Throws InputError.
Dataset read_npy(const std::string& file, const Options& options, const table::Options& reading);

// `x` is by rows.
Dataset read_arrays(std::span<const double> x, std::span<const double> y, const Options& options,
                    const table::Options& reading);

}  // namespace tercet::linear
