// The parts of a merged run's record that are not pooled estimates.
#include <algorithm>
#include <cmath>

#include "host/app/merge/constituent.hpp"
#include "problems/problem.hpp"

namespace tercet {
namespace {

void add_new_names(const std::vector<std::string>& names, std::vector<std::string>& all) {
  for (const std::string& name : names) {
    if (std::ranges::count(all, name) == 0) all.push_back(name);
  }
}

void add_diagnostics(std::span<const Constituent> parts, RunRecord& merged) {
  double divergences = 0;
  double thinning = 1;
  for (const Constituent& part : parts) {
    divergences += std::fmax(part.diagnostic("divergences"), 0);
    thinning = std::fmax(thinning, part.diagnostic("thinning"));
  }
  merged.diagnostics.clear();
  if (merged.chains_per_group == 0)
    merged.diagnostics.push_back({"kish_ess", Worst(merged.marginals).ess_bulk.value});
  if (std::ranges::count(parts[0].diagnostics, "divergences", &Statistic::name) > 0)
    merged.diagnostics.push_back({"divergences", divergences});
  if (thinning > 1) merged.diagnostics.push_back({"thinning", thinning});
}

// The evidence for no signal is the same for all runs, so the odds move as ln Z does.
void add_signal(const Constituent& first, RunRecord& merged) {
  merged.period = merged.log_odds_signal = no_estimate;
  if (!merged.verdict.is_ok()) return;
  for (const Problem& problem : built_in_problems()) {
    if (problem.name == merged.model && problem.period_of != nullptr &&
        !std::isnan(first.period.value))
      merged.period = problem.period_of(merged);
  }
  if (std::isnan(first.log_odds_signal.value) || !first.evidence()) return;
  const double null_variance =
      std::pow(first.log_odds_signal.error, 2) - std::pow(first.evidence()->error, 2);
  merged.log_odds_signal = {
      first.log_odds_signal.value + merged.log_z.value - first.log_z.value,
      std::hypot(merged.log_z.error, std::sqrt(std::max(null_variance, 0.0)))};
}

}  // namespace

void complete_record(std::span<const Constituent> parts, RunRecord& merged) {
  merged.version = TERCET_VERSION;
  merged.model_hash = with_fullest_model_hash(parts).model_hash;
  merged.merged = parts[0].sources();
  for (const Constituent& part : parts.subspan(1)) {
    if (part.sampler != merged.sampler) merged.sampler = "mixed";
    if (merged.texts.empty()) merged.texts = part.texts;
    if (part.best_fit.log_likelihood > std::fmax(merged.best_fit.log_likelihood, -infinity()))
      merged.best_fit = part.best_fit;
    add_new_names(part.derived, merged.derived);
    for (const auto& label : part.labels) {
      if (merged.label_of(label.first).empty()) merged.labels.push_back(label);
    }
    add_new_names(part.unconstrained, merged.unconstrained);
    add_new_names(part.at_prior_edge, merged.at_prior_edge);
    for (const auto calls :
         {&RunRecord::likelihood_calls, &RunRecord::gradient_calls, &RunRecord::check_calls})
      merged.*calls += part.*calls;
    for (const auto stage : RunRecord::stages) merged.seconds.*stage += part.seconds.*stage;
    std::ranges::move(part.sources(), std::back_inserter(merged.merged));
  }
  add_diagnostics(parts, merged);
  add_signal(parts[0], merged);
}

}  // namespace tercet
