// Reads a covariance matrix: N then N x N values in any line layout, or a plain N x N table.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "host/io/table/options.hpp"

namespace tercet {

// The text must be `total_rows` square and symmetric up to rounding. Returns the exactly symmetric,
// row-major submatrix of `kept_rows`, which count from 0. Whether it is positive definite is left
// to the caller, since systematics alone need not be. Throws InputError.
std::vector<double> parse_covariance(std::string_view text, std::string_view source,
                                     std::size_t total_rows, std::span<const std::size_t> kept_rows,
                                     std::optional<table::DecimalMark> mark = {});

}  // namespace tercet
