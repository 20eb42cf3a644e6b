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

struct Parameter {
  std::string name;
  Prior prior;
  Interval domain = {-infinity(), infinity()};  // Where the model is defined.
  // Positive for a frequency: the likelihood has peaks all along the range, and its logarithm is
  // smooth only within steps of this size.
  double scan_step = 0;
  bool scaled_from_data = false;
};

struct Data {
  Columns columns;
  bool is_reference = false;
};

struct PreparedModel {
  AnyModel model;  // Its table pointer is for the backend to set.
  std::vector<double> table;
  std::map<std::string, double> constants = {};  // What a user needs to read the parameters.
};

struct Problem {
  std::string name;
  std::string_view reference_csv;
  std::vector<Role> roles;
  // All parameters in the kernel's order, with their default priors.
  std::vector<Parameter> (*parameters)(const Data&);
  PreparedModel (*prepare)(const Data&, std::span<const Prior>);
};

std::span<const Problem> built_in_problems();

}  // namespace tercet
