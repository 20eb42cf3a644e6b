// All that samplers know of a posterior, besides the answers of its backend.
#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "kernels/job.hpp"
#include "problems/problem.hpp"

namespace tercet {

struct Target {
  std::vector<Parameter> parameters;  // The free ones.
  // For each linear parameter of the model, its index above, or -1 if it is fixed.
  std::vector<int> linear = {};
  // The log likelihood is smooth across a coarse grid's cells, so that no peak can hide in one.
  bool smooth = false;

  int dim() const { return static_cast<int>(parameters.size()); }

  bool is_proper() const {
    return std::ranges::none_of(
        parameters, [](const Parameter& each) { return each.prior.kind == PriorKind::flat; });
  }

  // The index of the parameter with a scan step, or -1.
  int scanned() const {
    const auto found =
        std::ranges::find_if(parameters, [](const Parameter& each) { return each.scan_step > 0; });
    return found == parameters.end() ? -1 : static_cast<int>(found - parameters.begin());
  }

  std::vector<std::string> names() const {
    std::vector<std::string> all;
    all.reserve(parameters.size());
    for (const Parameter& parameter : parameters) all.push_back(parameter.name);
    return all;
  }

  // Indices of the parameters that a point in `space` holds.
  std::vector<int> axes(Space space) const {
    std::vector<int> held;
    for (int i = 0; i < dim(); ++i) {
      const bool is_linear = std::find(linear.begin(), linear.end(), i) != linear.end();
      if (space != Space::collapsed || !is_linear) held.push_back(i);
    }
    return held;
  }

  int extra_count(Space space) const {
    if (space == Space::collapsed) return conditional_size(static_cast<int>(linear.size()));
    return space == Space::unconstrained ? dim() : 0;
  }
};

// The parameter's value at a coordinate.
inline double value_at(const Prior& prior, Space space, double coordinate) {
  if (space == Space::unit) return prior.value(prior.from_unit(coordinate));
  if (space == Space::unconstrained)
    return prior.value(prior.from_unconstrained(coordinate).natural);
  return prior.value(coordinate);
}

}  // namespace tercet
