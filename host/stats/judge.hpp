// The limits of the verdict's rules. Samplers report their figures here.
#pragma once

#include <algorithm>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "host/stats/finding.hpp"

namespace tercet {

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

// Each adds a finding if its figure is past the limit.
void judge_kish_ess(double ess, Findings& findings);
void judge_crossings(std::size_t modes, std::size_t crossings, Findings& findings);
void judge_autocorrelation(const std::string& parameter, double steps, double tau,
                           Findings& findings);
void judge_divergences(double divergences, double draws, Remedy remedy, Findings& findings);
void judge_insertion_order(double z, Findings& findings);

// One divergence says nothing of a rate.
inline bool diverges(double divergences, double draws, double share_of_limit = 1) {
  return divergences > std::max(1.0, share_of_limit * most_divergences_per_draw * draws);
}

// Whether the rule is a limit on time, calls or memory.
bool is_limit(Rule rule);

// Whether the rule would pass with enough draws, so that a merge applies it afresh.
bool is_about_length(Rule rule);

}  // namespace tercet
