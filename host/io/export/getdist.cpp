// GetDist's text: rows of a weight, minus the log posterior, and the parameters.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "host/base/priors.hpp"
#include "host/io/export/formats.hpp"
#include "host/io/export/text.hpp"
#include "host/io/results/derived_files.hpp"

namespace tercet {
namespace {

// Given the ranges, GetDist does not smooth a density across its prior's edge.
std::string ranges(const RunRecord& run, std::span<const std::string> identifiers) {
  const auto bound = [](double value) {
    return std::isfinite(value) ? fmt::format("{}", value) : "N";
  };
  std::string text;
  const std::vector<std::optional<Prior>> priors = run.parsed_priors();
  for (std::size_t i = 0; i < identifiers.size(); ++i) {
    const std::optional<Prior>& prior = priors[i];
    if (!prior) continue;
    const Interval range = value_range(*prior, infinity());
    text += fmt::format("{} {} {}{}\n", identifiers[i], bound(range.low), bound(range.high),
                        prior->periodic ? " periodic" : "");
  }
  return text;
}

Export to_getdist(const RunRecord& run) {
  const SavedTable draws = run.read_draws(run.names);
  const std::optional<SavedTable> stats = run.read_beside(draws, sample_stats_file_name);
  const std::vector<double> weights(draws.rows(), 1);
  std::vector<double> minus_lp(draws.rows());
  if (stats) std::ranges::transform(stats->column("lp"), minus_lp.begin(), std::negate());
  std::vector<std::span<const double>> columns = {weights, minus_lp};
  columns.insert(columns.end(), draws.columns.begin(), draws.columns.end());

  const std::vector<std::string> names = identifiers(run.names);
  Export result = {
      {{"run.paramnames", paramnames(names, run)}, {"run.ranges", ranges(run, names)}}};
  // GetDist takes its files for independent chains, which an ensemble's walkers are not.
  const int files = run.sampler == name_of(Sampler::ensemble) ? 1 : draws.chains;
  const std::size_t length = draws.rows() / files;
  for (int k = 0; k < files; ++k) {
    result.files.emplace_back(fmt::format("run_{}.txt", k + 1),
                              rows_text(columns, k * length, length, ' '));
  }
  if (!stats) result.remark = "The run stored no log posterior, so that column is 0.";
  return result;
}

}  // namespace

ExportFormat getdist_format() {
  return {"getdist", getdist_patterns, "run",
          [](const RunRecord& /*run*/) { return std::string(); }, to_getdist};
}

}  // namespace tercet
