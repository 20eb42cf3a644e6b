// A rule of the verdict that a run has failed. It is data: host/app/wording.cpp puts it into words.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "host/stats/marginal.hpp"

namespace tercet {

// A comment names what a finding holds in `figures` and `words`. The names are stored in summaries.
#define TERCET_RULES(RULE)                                                      \
  RULE(call_limit)                                                              \
  RULE(time_limit)                                                              \
  RULE(storage_limit)                                                           \
  RULE(no_progress)                                                             \
  RULE(rhat)                                                                    \
  RULE(rhat_undefined)                                                          \
  RULE(bulk_ess)                                                                \
  RULE(tail_ess)                                                                \
  RULE(kish_ess)                                                                \
  RULE(ess_undefined)                                                           \
  RULE(autocorrelation_times) /* The steps, and the autocorrelation time. */    \
  RULE(mode_crossings)        /* The number of modes. */                        \
  RULE(unrefilled_modes)                                                        \
  RULE(divergences) /* The divergences, and the draws. */                       \
  RULE(left_starting_mode)                                                      \
  RULE(insertion_order)                                                         \
  RULE(drifting_modes)                                                          \
  RULE(prior_tail)                                                              \
  RULE(transform_tail)                                                          \
  RULE(peaks_cut_off)                                                           \
  RULE(scan_failed) /* The cause. */                                            \
  RULE(scan_evidence)                                                           \
  RULE(scan_weight)                                                             \
  RULE(missed_mode) /* Its first few coordinates, and their names. */           \
  RULE(search_unfinished)                                                       \
  RULE(too_many_modes)                                                          \
  RULE(methods_disagree) /* What was compared. */                               \
  RULE(no_reference)                                                            \
  RULE(improper)                                                                \
  RULE(deciles)                                                                 \
  RULE(independent_evidence)                                                    \
  RULE(runs_disagree)  /* The two runs. */                                      \
  RULE(unreliable_run) /* The run, and any reason and advice that it stored. */ \
  RULE(prior_pull)                                                              \
  RULE(prior_edge)    /* "upper" or "lower", and a verb. */                     \
  RULE(crushed_prior) /* "upper" or "lower", and the prior's ends. */           \
  RULE(distance_scale)                                                          \
  RULE(peak_outside_range) /* The range's ends. */                              \
  RULE(function_rounding)  /* The floating-point format. */                     \
  RULE(prior_rounding)                                                          \
  RULE(covariance_rounding)

enum class Rule {
#define TERCET_ENUMERATOR(name) name,
  TERCET_RULES(TERCET_ENUMERATOR)
#undef TERCET_ENUMERATOR
};

// What would help, where that depends on more than the rule.
enum class Remedy {
  usual,
  other_sampler,
  other_model,  // No sampler is left to try.
  proper_priors,
  curved_metric,
  more_runs,
  free_magnitude,  // The last of the figures is the data's offset from distance moduli.
};

struct Finding {
  Rule rule;
  std::string parameter = {};
  double value = not_applicable;
  double limit = not_applicable;
  std::vector<double> figures = {};
  std::vector<std::string> words = {};
  Remedy remedy = Remedy::usual;
};

using Findings = std::vector<Finding>;

inline std::string_view verdict_of(const Findings& findings) {
  return findings.empty() ? "ok" : "unreliable";
}

inline std::string_view name_of(Rule rule) {
#define TERCET_NAME(name) #name,
  constexpr std::string_view names[] = {TERCET_RULES(TERCET_NAME)};
#undef TERCET_NAME
  return names[static_cast<int>(rule)];
}

}  // namespace tercet
