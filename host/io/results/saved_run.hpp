// Reads back what a run stored in its summary.json.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "host/app/run/summary.hpp"
#include "host/stats/modes.hpp"

namespace tercet {

struct SavedRun {
  std::string folder;
  std::string model;
  std::string data_hash;
  bool reliable = false;
  std::optional<Estimate> log_z;
  std::vector<std::string> names;
  std::vector<Mode> modes;  // Their weights, centres and sds.
};

// Both throw InputError.
Json load_summary(const std::filesystem::path& folder);
SavedRun load_run(const std::filesystem::path& folder);

// Mode `number`, from 1, as the start of a run on `setup`. Throws InputError.
StartingMode starting_mode(const SavedRun& saved, int number, const Setup& setup);

// The log of the Bayes factor for `one` over `other`. Throws InputError unless both have an
// evidence, for the same data.
Estimate log_bayes_factor(const SavedRun& one, const SavedRun& other);

}  // namespace tercet
