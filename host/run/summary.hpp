// The summary of a run, as stored in summary.json. docs/results.md describes the format.
#pragma once

#include <nlohmann/json.hpp>
#include <span>
#include <string>

#include "host/run/setup.hpp"
#include "host/samplers/result.hpp"

namespace tercet {

using Json = nlohmann::ordered_json;

inline constexpr int summary_format = 1;

struct RunFacts {
  std::string_view device;
  int threads;
  double total_seconds;
};

Json summarize_run(const Setup& setup, const Settings& settings, const Result& result,
                   const RunFacts& facts);

// The keys verdict, reasons, advice and parameters.
Json summarize_marginals(std::span<const std::string> names, std::span<const Marginal> marginals,
                         const Findings& findings);

// Indented, and ending in a newline. NaN and infinity become null.
std::string to_text(const Json& json);

}  // namespace tercet
