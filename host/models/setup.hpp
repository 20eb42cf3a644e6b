// From a user's request to a posterior that is ready for a backend.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "host/models/linear/options.hpp"
#include "host/models/header/user_model.hpp"
#include "host/base/target.hpp"
#include "host/io/table/table.hpp"
#include "problems/problem.hpp"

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
};

class Likelihood;

struct Setup {
  ModelRequest request;
  std::size_t rows = 0;
  table::Reading reading;
  Data data;
  std::string data_hash;              // Of the observed values.
  std::string inputs_hash;            // Of all data that the model reads, in their order.
  std::string model_hash;             // Of a header's source.
  std::vector<Parameter> parameters;  // Fixed ones included, with the priors in force.
  // Names and priors in words, for a model that does not list its parameters above.
  std::vector<std::pair<std::string, std::string>> stated_priors;
  PreparedModel prepared;
  std::shared_ptr<const UserModel> user_model;  // In place of `data` and `prepared`.
  std::shared_ptr<const Likelihood> likelihood;
  Target target;

  std::vector<Prior> priors() const;
};

// Throws InputError.
Setup set_up(const ModelRequest& request);

// The same for data in memory.
Setup set_up(const ModelRequest& request, Data data);

Setup set_up_linear(const ModelRequest& request);
Setup set_up_header(const ModelRequest& request);

// For a user's model that is loaded already.
Setup set_up(const ModelRequest& request, std::shared_ptr<UserModel> model);

// Applies the request's priors to the parameters, and makes the free ones the target.
void apply_priors(Setup& setup);

// The same model with its amplitudes at zero, if it has any.
std::optional<Setup> without_signal(const Setup& setup);

// The given names once checked, or all models if none is given.
std::vector<std::string> models_or_all(const std::vector<std::string>& names);

}  // namespace tercet
