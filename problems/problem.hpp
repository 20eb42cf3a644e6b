// The host's description of a model: its parameters, its columns, and how to hoist its constants.
#pragma once

#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "problems/columns.hpp"
#include "problems/priors.hpp"
#include "problems/registry.hpp"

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
};

// For each parameter its index among the free ones, or -1.
inline std::vector<int> free_indices(std::span<const Parameter> parameters) {
  std::vector<int> indices;
  int free = 0;
  for (const Parameter& parameter : parameters)
    indices.push_back(parameter.prior.is_free() ? free++ : -1);
  return indices;
}

struct Data {
  Columns columns;
  bool is_reference = false;
  // By rows, or empty. It adds to the squared errors, if the columns hold errors.
  std::vector<double> covariance = {};
  int harmonics = 1;
};

struct PreparedModel {
  AnyModel model;  // Its table pointer is for the backend to set.
  std::vector<double> table;
  double log_norm = 0;  // The log likelihood of a perfect fit with no free scatter.
  std::map<std::string, double> constants = {};  // What a user needs to read the parameters.
};

struct Problem {
  std::string name;
  std::string_view reference_csv;
  std::vector<Role> roles;  // First the predictor, the observed value and its error.
  // All parameters in the kernel's order, with their default priors.
  std::vector<Parameter> (*parameters)(const Data&);
  PreparedModel (*prepare)(const Data&, std::span<const Prior>);
  bool takes_covariance = false;
  bool takes_harmonics = false;
};

std::span<const Problem> built_in_problems();

}  // namespace tercet
