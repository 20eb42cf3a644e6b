// What a built-in model has besides its definition: columns, and host code that prepares its data.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "host/base/parameter.hpp"
#include "host/io/columns.hpp"
#include "problems/registry.hpp"

namespace tercet {

struct Estimate;
struct Fitted;
struct FittedCurve;
struct ModelRequest;
struct RunRecord;
struct SavedTable;
struct Setup;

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

// Fills the log likelihood of each row, given every parameter by name. Thread-safe.
using RowTerms = std::function<void(const std::map<std::string, double>& point, double* values)>;

// Fills the mean of each row, given every parameter by name, and returns the scatter that adds to
// the quoted errors. Thread-safe.
using RowMeans = std::function<double(const std::map<std::string, double>& point, double* means)>;

using Review = std::function<void(const Fitted&, bool was_cut_short)>;

struct Problem {
  std::string name;
  std::string_view reference_csv = {};
  std::vector<Role> roles = {};  // First the predictor, the observed value and its error.
  AnyModel (*kernel)(const Data&) = nullptr;
  // Without priors, only what the parameters' declarations read.
  ModelInputs (*inputs)(const Data&, std::span<const Prior>) = nullptr;
  // Adds domains, and scales the priors from the data.
  void (*refine)(const Data&, std::span<Parameter>) = nullptr;
  bool takes_covariance = false;
  bool takes_harmonics = false;
  // Once the user's priors are applied: its last changes to the defaults, and its review of a run.
  Review (*finish)(Setup&, const Data&) = nullptr;
  // See Model::former_setup.
  std::optional<Setup> (*former_setup)(const Setup&, const Data&) = nullptr;

  // For figures: the data beside a saved run's curve. `draws` has every free parameter.
  FittedCurve (*fitted_curve)(const Setup&, const RunRecord&, const SavedTable& draws) = nullptr;
  // Gives a request the options that a saved run had, where the model has any besides its priors.
  void (*recall_options)(const RunRecord&, ModelRequest&) = nullptr;
  // The period of a run's heaviest mode, where the model has one.
  Estimate (*period_of)(const RunRecord&) = nullptr;
  // For data without a covariance.
  RowTerms (*row_terms)(const Setup&) = nullptr;
  // For predictions, at the fitted rows or at others.
  RowMeans (*row_means)(const Setup&, const Columns& rows) = nullptr;
};

std::span<const Problem> built_in_problems();

}  // namespace tercet
