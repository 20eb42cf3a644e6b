// What a built-in model has besides its definition: columns, and host code that prepares its data.
#pragma once

#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "host/io/table/columns.hpp"
#include "host/base/parameter.hpp"
#include "problems/registry.hpp"

namespace tercet {

struct Data {
  Columns columns;
  bool is_reference = false;
  // By rows, or empty. It adds to the squared errors, if the columns hold errors.
  std::vector<double> covariance = {};
  int harmonics = 1;
};

// What the definition reads.
struct ModelInputs {
  struct Array {
    std::vector<double> values;
    int columns = 1;
  };

  std::map<std::string, Array> arrays;
  double log_norm = 0;
  std::map<std::string, double> constants = {};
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
  AnyModel (*kernel)(const Data&);
  // Without priors, only what the parameters' declarations read.
  ModelInputs (*inputs)(const Data&, std::span<const Prior>);
  // Adds domains, and scales the priors from the data.
  void (*refine)(const Data&, std::span<Parameter>);
  bool takes_covariance = false;
  bool takes_harmonics = false;
};

std::span<const Problem> built_in_problems();

}  // namespace tercet
