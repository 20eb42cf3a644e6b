// Scores every sampler against the exact answer, which the grid gives.
#pragma once

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "host/inference/processor.hpp"
#include "host/samplers/context.hpp"

namespace tercet {

inline constexpr std::string_view comparison_file_name = "comparison.json";

// One sampler at one setting, over all seeds.
struct Score {
  Sampler sampler;
  bool classic;
  // Root mean squares over the seeds, of the worst parameter or mode.
  double mean_error = 0;   // In exact sds.
  double width_error = 0;  // Relative.
  double mode_weight_error = 0;
  // Means over the seeds, but for the scatter, which is their sd.
  std::vector<double> mode_weights = {};  // In the exact modes.
  double log_z_error = 0;
  double log_z_quoted = 0;
  double log_z_scatter = 0;
  double harmonic_mean_error = 0;
  // Medians over the seeds, of the worst parameter.
  double rhat = 0;
  double ess = 0;
  double calls = 0;
  double seconds = 0;
  double ess_per_second = 0;
  double ess_per_second_after_warmup = 0;
  int ok_runs = 0;

  std::vector<Score> runs = {};                 // Of each seed.
  std::vector<std::vector<double>> draws = {};  // Some of the first seed's, by parameter.
};

struct Comparison {
  std::string model;
  std::vector<std::string> names;
  Result exact;
  std::vector<Score> scores;
};

struct ComparisonPlan {
  int seeds = 5;
  Settings settings;  // Of these, the first seed and the ESS target count.
  DeviceChoice device = DeviceChoice::cpu;
};

// A field is NaN in all runs or in none.
template <class Figures>
double median_of(const std::vector<Figures>& runs, double Figures::*field) {
  std::vector<double> values(runs.size());
  std::ranges::transform(runs, values.begin(), field);
  if (!std::isnan(values[0])) std::ranges::sort(values);
  return std::midpoint(values[(runs.size() - 1) / 2], values[runs.size() / 2]);
}

Comparison compare_samplers(const std::string& model, const ComparisonPlan& plan, ThreadPool& pool,
                            const Progress& progress);

// The share of the draws that lies in each mode.
std::vector<double> weights_in_modes(const Draws& draws, const std::vector<Mode>& modes);

// ln Z from the harmonic mean of the likelihood over equal-weight draws. Its variance is
// infinite and it ignores the prior's width, so it serves only as a warning.
double harmonic_mean_log_z(RunContext& context, const Draws& draws);

}  // namespace tercet
