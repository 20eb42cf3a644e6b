#include "host/stats/judge.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>

namespace tercet {
namespace {

constexpr double unbounded = std::numeric_limits<double>::infinity();

// `worst_possible` is 0 for a figure that should be large, and infinity for one that should be
// small.
WorstFigure worst_of(std::span<const Marginal> marginals, double Marginal::*figure,
                     double worst_possible) {
  WorstFigure worst = {not_applicable, 0};
  for (std::size_t i = 0; i < marginals.size(); ++i) {
    const double value = std::isnan(marginals[i].*figure) ? worst_possible : marginals[i].*figure;
    if (i == 0 || (worst_possible == 0 ? value < worst.value : value > worst.value)) {
      worst = {value, i};
    }
  }
  return worst;
}

}  // namespace

std::vector<std::string> advice_of(const Findings& findings) {
  std::vector<std::string> advice;
  for (const Finding& finding : findings) {
    if (std::ranges::count(advice, finding.advice) == 0) advice.push_back(finding.advice);
  }
  return advice;
}

double rhat_limit(std::size_t parameters) {
  // R-hat - 1 has a chi-squared tail, so the largest of n grows as ln n.
  return 1 + 0.01 * std::max(1.0, std::log(parameters) / std::log(20));
}

Worst::Worst(std::span<const Marginal> marginals)
    : rhat(worst_of(marginals, &Marginal::rhat, unbounded)),
      ess_bulk(worst_of(marginals, &Marginal::ess_bulk, 0)),
      ess_tail(worst_of(marginals, &Marginal::ess_tail, 0)),
      tau(worst_of(marginals, &Marginal::tau, unbounded)) {}

Findings judge_chains(std::span<const std::string> names, std::span<const Marginal> marginals) {
  const Worst worst(marginals);
  const double limit = rhat_limit(marginals.size());
  const std::string advice = "Run longer chains.";
  Findings findings;
  if (worst.rhat.value == unbounded) {
    findings.push_back(
        {fmt::format("R-hat of {} is undefined: its chains are constant or too short.",
                     names[worst.rhat.parameter]),
         "Check that the chains move, and run longer ones."});
  } else if (worst.rhat.value > limit) {
    findings.push_back({fmt::format("R-hat of {} is {:.3f}, above {:.3f}: the chains disagree.",
                                    names[worst.rhat.parameter], worst.rhat.value, limit),
                        advice});
  }
  const bool tail_is_worse = worst.ess_tail.value < worst.ess_bulk.value;
  const WorstFigure& ess = tail_is_worse ? worst.ess_tail : worst.ess_bulk;
  if (ess.value < least_ess) {
    findings.push_back(
        {fmt::format("The {} ESS of {} is {:.0f}, below {:.0f}.", tail_is_worse ? "tail" : "bulk",
                     names[ess.parameter], std::floor(ess.value), least_ess),
         advice});
  }
  return findings;
}

}  // namespace tercet
