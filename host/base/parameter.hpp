#pragma once

#include <span>
#include <string>
#include <vector>

#include "host/base/priors.hpp"

namespace tercet {

// With its amplitudes at zero a model has no signal. Scatter adds to the quoted errors.
enum class Part { other, amplitude, scatter };

struct Parameter {
  std::string name;
  Prior prior;
  Interval domain = {-infinity(), infinity()};  // Where the model is defined.
  // Positive for a frequency: the likelihood has peaks all along the range, and its logarithm is
  // smooth only within steps of this size.
  double scan_step = 0;
  bool scaled_from_data = false;
  Part part = Part::other;
  bool hidden = false;              // In a user's model, the standardised form of a parameter.
  bool needs_proper_prior = false;  // The likelihood does not fall off at infinity.
  std::string remark = {};          // On a prior scaled from the data.
  // In a user's model. The prior of a centred one is proper, and stands in the likelihood.
  bool is_centered = false;
  bool can_be_centered = false;
};

// For each parameter its index among the free ones, or -1.
inline std::vector<int> free_indices(std::span<const Parameter> parameters) {
  std::vector<int> indices;
  int free = 0;
  for (const Parameter& parameter : parameters)
    indices.push_back(parameter.prior.is_free() ? free++ : -1);
  return indices;
}

}  // namespace tercet
