// All that samplers know of a posterior, besides the answers of its backend.
#pragma once

#include <algorithm>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "host/base/parameter.hpp"
#include "kernels/job.hpp"
#include "kernels/linear.hpp"

namespace tercet {

class Draws;
struct TimeSeries;
namespace linear {
struct Regression;
}

// A function of the parameters that a user's model reports.
struct Output {
  std::string name;
  bool is_parameter;  // Its chains must converge too.
};

struct Shown {
  bool is_output;
  int index;
};

struct Target {
  std::vector<Parameter> parameters;  // The free ones.
  // For each linear parameter of the model, its index above, or -1 if it is fixed.
  std::vector<int> linear = {};
  // The log likelihood is smooth across a coarse grid's cells, so that no peak can hide in one.
  bool smooth = false;

  // The numbers that a likelihood reads: a guide to its cost that does not depend on a clock.
  double data_size = 0;
  // Floating-point operations for one value with its gradient, from which devices size their work.
  double operations = 0;
  i64 longest_vector = 0;  // Of observations. A GPU spreads it over threads.

  // Only a user's model sets these. Without `record`, the parameters are shown as they are.
  std::string improper = {};  // A parameter whose prior stands in the likelihood.
  bool is_normalized = true;  // All such priors integrate to 1.
  std::vector<Output> outputs = {};
  std::vector<Shown> shown = {};
  // Fills the outputs at a point.
  std::function<void(std::span<const double> point, double* outputs)> record = {};

  // If set, it fills the outputs of all draws at once, on the calling thread, in place of `record`.
  std::function<void(const Draws& draws, Draws& outputs)> record_all = {};
  // A function's prior transform of points [point][dim], without its derived quantities.
  std::function<std::vector<double>(std::vector<double> points)> transform = {};
  bool has_gradient = true;         // Otherwise one costs two calls for each parameter.
  std::vector<double> starts = {};  // [point][dim]: parameter values near which chains start.

  const linear::Regression* regression = nullptr;  // Of a linear model, for its own samplers.
  std::shared_ptr<const TimeSeries> series = {};   // Of the sinusoid, for the grid's fast scan.

  double value_operations() const { return operations / 3; }  // Without the gradient.

  // A core's time for one call and a sampler's step. It comes from counts and not from a clock, so
  // that the choices which rest on it repeat.
  double nominal_seconds(bool with_gradient) const {
    return (with_gradient ? operations : value_operations()) / 2e10 + 1e-7 + 1.5e-8 * dim();
  }

  int dim() const { return static_cast<int>(parameters.size()); }

  int values_per_draw() const { return dim() + static_cast<int>(outputs.size()); }

  // Whether the priors are proper, though some may be centred.
  bool has_evidence() const {
    return is_normalized && std::ranges::none_of(parameters, [](const Parameter& each) {
             return each.prior.kind == PriorKind::flat && !each.is_centered;
           });
  }

  // Whether they are proper, and can also be drawn from.
  bool is_proper() const {
    return improper.empty() && std::ranges::none_of(parameters, [](const Parameter& each) {
             return each.prior.kind == PriorKind::flat;
           });
  }

  // The index of the parameter with a scan step, or -1.
  int scanned() const {
    const auto found =
        std::ranges::find_if(parameters, [](const Parameter& each) { return each.scan_step > 0; });
    return found == parameters.end() ? -1 : static_cast<int>(found - parameters.begin());
  }

  std::vector<Prior> priors() const {
    std::vector<Prior> all(parameters.size());
    std::ranges::transform(parameters, all.begin(), &Parameter::prior);
    return all;
  }

  std::vector<std::string> names() const {
    std::vector<std::string> all;
    all.reserve(parameters.size());
    for (const Parameter& parameter : parameters) all.push_back(parameter.name);
    return all;
  }

  // The parameters, then the outputs that are parameters.
  std::vector<std::string> judged_names() const {
    std::vector<std::string> all = names();
    for (const Output& output : outputs) {
      if (output.is_parameter) all.push_back(output.name);
    }
    return all;
  }

  // The names of a finished result's columns.
  std::vector<std::string> shown_names() const {
    if (!record) return names();
    std::vector<std::string> all;
    all.reserve(shown.size());
    for (const auto [is_output, index] : shown)
      all.push_back(is_output ? outputs[index].name : parameters[index].name);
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
