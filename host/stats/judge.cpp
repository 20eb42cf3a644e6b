#include "host/stats/judge.hpp"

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
  Findings findings;
  if (worst.rhat.value > limit) {
    findings.push_back({worst.rhat.value == unbounded ? Rule::rhat_undefined : Rule::rhat,
                        names[worst.rhat.parameter], worst.rhat.value, limit});
  }
  const bool tail_is_worse = worst.ess_tail.value < worst.ess_bulk.value;
  const WorstFigure& ess = tail_is_worse ? worst.ess_tail : worst.ess_bulk;
  if (ess.value < least_ess)
    findings.push_back({tail_is_worse ? Rule::tail_ess : Rule::bulk_ess, names[ess.parameter],
                        ess.value, least_ess});
  return findings;
}

void judge_kish_ess(double ess, Findings& findings) {
  if (ess < least_ess) findings.push_back({Rule::kish_ess, "", ess, least_ess});
}

void judge_crossings(std::size_t modes, std::size_t crossings, Findings& findings) {
  if (crossings >= least_crossings) return;
  findings.push_back({Rule::mode_crossings,
                      "",
                      1.0 * crossings,
                      least_crossings,
                      {1.0 * modes},
                      {},
                      Remedy::other_sampler});
}

void judge_autocorrelation(const std::string& parameter, double steps, double tau,
                           Findings& findings) {
  if (steps >= least_steps_per_tau * tau) return;
  findings.push_back({Rule::autocorrelation_times,
                      parameter,
                      steps / tau,
                      least_steps_per_tau,
                      {steps, std::min(tau, steps)},
                      {},
                      findings.empty() ? Remedy::usual : findings.front().remedy});
}

void judge_divergences(double divergences, double draws, Remedy remedy, Findings& findings) {
  if (!diverges(divergences, draws)) return;
  findings.push_back({Rule::divergences,
                      "",
                      divergences / draws,
                      most_divergences_per_draw,
                      {divergences, draws},
                      {},
                      remedy});
}

void judge_insertion_order(double z, Findings& findings) {
  if (std::abs(z) > most_insertion_z)
    findings.push_back({Rule::insertion_order, "", z, most_insertion_z});
}

bool is_limit(Rule rule) {
  return rule == Rule::call_limit || rule == Rule::time_limit || rule == Rule::storage_limit;
}

bool is_about_length(Rule rule) {
  return rule == Rule::rhat || rule == Rule::bulk_ess || rule == Rule::tail_ess ||
         rule == Rule::kish_ess;
}

}  // namespace tercet
