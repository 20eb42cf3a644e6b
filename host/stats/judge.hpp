// The rules by which a run is unreliable. docs/verdict.md states them for users.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "host/stats/marginal.hpp"

namespace tercet {

struct Finding {
  std::string reason;
  std::string advice;
};

using Findings = std::vector<Finding>;

inline std::string_view verdict_of(const Findings& findings) {
  return findings.empty() ? "ok" : "unreliable";
}

// Without repeats.
std::vector<std::string> advice_of(const Findings& findings);

inline constexpr double least_ess = 400;
inline constexpr double least_steps_per_tau = 50;
inline constexpr double most_divergences_per_draw = 1e-4;
inline constexpr double least_crossings = 100;
inline constexpr double most_pareto_k = 0.7;
inline constexpr double most_insertion_z = 4;
inline constexpr double notable_mode_weight = 0.01;

// 1.01, and more for many parameters, of which some exceed that by chance.
double rhat_limit(std::size_t parameters);

// Each figure at its worst parameter. A figure that is NaN counts as the worst possible.
struct WorstFigure {
  double value;
  std::size_t parameter;
};

struct Worst {
  explicit Worst(std::span<const Marginal> marginals);

  WorstFigure rhat;
  WorstFigure ess_bulk;
  WorstFigure ess_tail;
  WorstFigure tau;
};

// R-hat and effective sample sizes of Markov chains.
Findings judge_chains(std::span<const std::string> names, std::span<const Marginal> marginals);

}  // namespace tercet
