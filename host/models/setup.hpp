// From a user's request to a posterior that is ready for a backend.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "host/base/target.hpp"
#include "host/io/table/table.hpp"
#include "host/models/header/model_data.hpp"
#include "host/models/linear/options.hpp"
#include "host/models/model.hpp"

namespace tercet {

struct ModelRequest {
  std::string model;           // A built-in model's name, or a header's path.
  std::string data_file = {};  // Empty for the reference data.
  std::string columns = {};
  std::vector<std::string> priors = {};  // Each NAME=PRIOR.
  std::vector<std::string> where = {};
  std::string covariance_file = {};
  std::string systematics_file = {};
  int harmonics = 1;
  std::string compile_flags = {};
  table::Options reading = {};
  linear::Options linear = {};

  // Data in memory, in place of the file, whose name then serves only in messages.
  std::shared_ptr<const std::vector<table::Column>> table = {};
  std::shared_ptr<const std::map<std::string, DataArray>> arrays =
      {};                                         // Not for lcdm, wcdm or sinusoid.
  std::shared_ptr<const table::Table> rows = {};  // One group of a table's rows.
  bool needs_pointwise = false;                   // Whatever memory that takes.
};

struct Setup {
  ModelRequest request;
  std::size_t rows = 0;
  table::Reading reading;
  std::string data_hash;              // Of the observed values.
  std::string inputs_hash;            // Of all data that the model reads, in their order.
  std::vector<Parameter> parameters;  // Fixed ones included, with the priors in force.
  // Names and priors in words, for a model that does not list its parameters above.
  std::vector<std::pair<std::string, std::string>> stated_priors;
  std::map<std::string, double> constants;  // What a user needs to read the parameters.
  std::vector<std::pair<std::string, std::string>> labels;  // The user's, by name.
  std::shared_ptr<const Model> model;
  Target target;

  std::vector<Prior> priors() const;
};

// Applies the request's priors to the parameters, and makes the free ones the target.
void apply_priors(Setup& setup);

Target free_part(const std::vector<Parameter>& parameters);

}  // namespace tercet
