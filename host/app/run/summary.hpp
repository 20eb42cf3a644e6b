// Makes the record of a run that has just ended.
#pragma once

#include "host/inference/run.hpp"
#include "host/io/results/summary_json.hpp"

namespace tercet {

// The record has no tables: save.hpp computes those row by row.
RunRecord record_of(const Setup& setup, const Run& run);
inline Json summarize_run(const Setup& setup, const Run& run) {
  return write_summary(record_of(setup, run));
}

// What the user chose, by the names of the options. Null is the default.
Json summarize_settings(const Setup& setup, const Settings& settings);

// The findings, with their sentences.
Verdict verdict_for(const Findings& findings);

// The keys verdict, reasons, advice, findings and parameters.
Json summarize_marginals(std::span<const std::string> names, std::span<const Marginal> marginals,
                         const Findings& findings);

}  // namespace tercet
