// Comparisons of models that were fitted to the same data, for the commands and for Python.
#pragma once

#include <span>

#include "host/io/results/ordered_json.hpp"
#include "host/io/results/run_record.hpp"
#include "host/stats/loo.hpp"

namespace tercet {

struct ModelComparison {
  Json runs = Json::array();                   // The figures of each.
  std::vector<std::vector<std::string>> rows;  // The same, as a table for people.
  std::string legend;
  std::vector<std::string> notes;
  Verdict verdict;

  Json json() const;
  std::string text() const;
  // Prints one of them, and returns the exit status.
  int print(bool as_json) const;
};

// Starts a comparison with a verdict on the runs. Throws InputError if their data are known to
// differ. Where that cannot be known it adds a note, which ends in `condition`.
ModelComparison compare_on_same_data(std::span<const RunRecord> runs, std::string_view condition);

// Each against the first. Throws InputError.
ModelComparison bayes_factors(std::span<const RunRecord> runs);

// `terms` has a row for each of the run's draws. Throws InputError.
Loo cross_validate(const RunRecord& run, const DrawColumns& terms, ThreadPool& pool,
                   Interrupt interrupt = {});

// Each against the one that predicts best. Throws InputError.
ModelComparison compare_predictions(std::span<const RunRecord> runs, std::span<const Loo> loos);

}  // namespace tercet
