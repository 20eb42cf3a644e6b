#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace tercet::diagnostics {

// One term, slope * (parameter - origin), of a coordinate along a line in parameter space.
struct AxisTerm {
  std::size_t parameter = 0;
  double origin = 0;
  double slope = 1;
};

using Axis = std::vector<AxisTerm>;

// The eigenvectors of the correlation matrix of some `parameters`, over the points `rows`: all of
// them in few dimensions, else the leading ones. None of the parameters may be constant.
std::vector<Axis> principal_axes(std::span<const std::span<const double>> columns,
                                 std::span<const std::size_t> parameters,
                                 std::span<const std::size_t> rows);

}  // namespace tercet::diagnostics
