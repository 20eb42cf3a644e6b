// Runs a model once on its data, to learn its parameters and outputs.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "host/base/target.hpp"
#include "host/models/header/interface.hpp"
#include "host/models/header/model_data.hpp"
#include "host/models/header/product_finder.hpp"

namespace tercet {

inline constexpr int most_model_parameters = 20'000;

struct Declaration {
  std::vector<Parameter> latents;
  std::vector<Output> outputs;
  std::vector<Shown>
      order;             // Latents that are not hidden, and outputs, as the model declares them.
  std::string improper;  // A parameter whose prior stands in the likelihood, or empty.
  std::set<std::string> unnormalized;  // Those of them whose prior does not integrate to 1.

  bool smooth = false;
  bool has_whole_parameters = false;

  double operations = 0;      // Of one value with its gradient.
  double row_operations = 0;  // The part of them that shards of rows divide.
  std::vector<LargeProduct> products;

  std::set<std::string> data_names;
  std::string data_hash;    // Of the observed values or, if the model names none, of all its data.
  std::string inputs_hash;  // Of all its data.
  std::vector<double> table;
  model::Layout layout = {};  // Its table pointer is for the user to set.
};

// Gives the target what the model declares of its structure. `parameters` includes the fixed ones.
void add_structure(const Declaration& declared, std::span<const Parameter> parameters,
                   Target& target);

// Marks some of the latents that can be centred. The layout's table pointer must be set again.
void center_latents(const std::vector<bool>& centered, Declaration& declared);

// `file` is for messages. Throws InputError.
Declaration declare_model(const ScalarProgram& program, ModelData& data, const std::string& file);

// Such as theta[2], or with labels theta[north].
std::string spell_name(model::Name name, std::span<const std::string> labels);

// Such as "line.hpp:12: an index is out of range."
std::string describe(const model::Mistake& mistake, const std::string& file);

}  // namespace tercet
