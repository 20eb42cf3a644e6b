// A run's folder, as exports and figures read it.
#pragma once

#include <filesystem>
#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <vector>

#include "host/io/results/saved_run.hpp"
#include "host/io/results/saved_table.hpp"

namespace tercet {

// Everything here throws InputError.
class StoredRun {
 public:
  explicit StoredRun(const std::filesystem::path& folder);

  const std::filesystem::path folder;
  const SavedRun saved;

  // The value at a JSON pointer into the summary. If it is absent: NaN, "" or nothing.
  double number(const std::string& pointer) const;
  std::string text(const std::string& pointer) const;
  std::vector<std::string> texts(const std::string& pointer) const;

  double marginal(const std::string& name, const std::string& key) const;
  // Each NAME=PRIOR.
  std::vector<std::string> prior_options() const;
  // None for a derived quantity, or for a prior that only Python knows.
  std::optional<Prior> prior(const std::string& name) const;

  std::string sampler() const { return text("/sampler"); }

  // The named parameters and `chain`.
  SavedTable draws(std::vector<std::string> names) const;
  // With the rows of `draws`. Runs from before these files were stored have none.
  std::optional<SavedTable> sample_stats(const SavedTable& draws) const;
  std::optional<SavedTable> pointwise(const SavedTable& draws) const;
  // With the named parameters.
  std::optional<SavedTable> dead_points(std::vector<std::string> names) const;

 private:
  std::optional<SavedTable> beside(const SavedTable& draws, std::string_view file) const;

  std::shared_ptr<const nlohmann::json> summary_;
};

// They are of one length.
int count_chains(const SavedTable& draws);

// From the dead points alone.
Estimate log_z_of(const SavedTable& dead_points);

}  // namespace tercet
