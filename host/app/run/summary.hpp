// The summary of a run, as stored in summary.json. docs/results.md describes the format.
#pragma once

#include <span>
#include <string>

#include "host/inference/run.hpp"
#include "host/io/results/ordered_json.hpp"

namespace tercet {

inline constexpr int summary_format = 1;

Json summarize_run(const Setup& setup, const Run& run);

// What the user chose, by the names of the options. Null is the default.
Json summarize_settings(const Setup& setup, const Settings& settings);

// The keys verdict, reasons and advice.
Json summarize_verdict(const Findings& findings);

// Those, and parameters.
Json summarize_marginals(std::span<const std::string> names, std::span<const Marginal> marginals,
                         const Findings& findings);

// The parts of a summary that need no model. The first adds notes, ln Z and modes to the above.
Json summarize_result(std::span<const std::string> names, const Result& result);
Json summarize_diagnostics(const Result& result);
Json summarize_signal(const Run& run);

// Indented, and ending in a newline. NaN and infinity become null.
std::string to_text(const Json& json);

}  // namespace tercet
