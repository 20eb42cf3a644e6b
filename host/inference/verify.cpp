#include "host/inference/verify.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "host/inference/cross_check.hpp"
#include "host/inference/mapping.hpp"
#include "host/inference/plan.hpp"
#include "host/inference/search/search.hpp"
#include "host/inference/tails.hpp"
#include "host/stats/extremes.hpp"

namespace tercet {
namespace {

void require_no_stand_in(const Result& result) {
  const Draws& draws = result.draws;
  if (!draws.has(trait_log_like)) return;
  const auto range =
      finite_extremes(draws.device(), draws.trait(trait_log_like).data(), draws.count());
  if (range && range->low == range->high && range->high <= highest_stand_in &&
      draws.count() > 100 && result.marginals[0].sd > 0)
    throw_stand_in(range->high, draws.count());
}

// Annealing cannot mend a limit or a failed scan.
bool can_be_mended(const Finding& finding) {
  return !is_limit(finding.rule) && finding.rule != Rule::scan_failed &&
         finding.rule != Rule::scan_evidence && finding.rule != Rule::scan_weight &&
         finding.rule != Rule::peaks_cut_off;
}

std::string_view why_overruled(Rule rule) {
  if (rule == Rule::missed_mode) return "missed a mode";
  return rule == Rule::methods_disagree ? "disagreed with a second method" : "failed its own rules";
}

// Says whether a second method has judged it.
bool check_by_annealing(RunContext& context, Result& result) {
  const Sampler first = result.sampler;
  const bool may_replace =
      first == Sampler::nested || is_automatic(context.target, context.settings);
  if (!result.findings.empty() &&
      !(may_replace && std::ranges::all_of(result.findings, can_be_mended)))
    return true;
  // New points that do not rank uniformly mean that the walks met more than they could mix.
  if (context.mode_search && std::abs(result.statistic("insertion_z")) > most_insertion_z)
    context.mode_search = search_for_modes(context, 4);
  const std::vector<std::string> notes = result.notes;
  const bool has_second = cross_check(context, may_replace, result);
  if (result.overruled.empty()) return has_second;
  context.record_costs(result);
  if (!notes.empty() && notes[0].starts_with("Chose"))
    result.notes.insert(result.notes.begin(), notes[0]);
  result.notes.push_back(
      fmt::format("The run of {} {}, so SMC went on from it and gave this answer.", first.name,
                  why_overruled(result.overruled[0].rule)));
  return true;
}

// The scan is exact, and so the second method for nested sampling. A nested run checks chains.
bool check_period_search(RunContext& context, Result& result) {
  if (result.sampler == Sampler::nested)
    return result.findings.empty() || check_by_annealing(context, result);
  if (!result.findings.empty()) return true;
  if (context.jumps) {
    check_against(*context.jumps, context, result);
    return true;
  }
  bool has_second = false;
  // No chain needs its mixture, and it is far too small to fill a GPU.
  context.prefer_host([&](RunContext& local) {
    const auto own = map_posterior(local);
    has_second = own != nullptr;
    if (own) check_against(*own, local, result);
  });
  return has_second;
}

std::string note_on_checks(const RunContext& context, bool has_second) {
  std::string note =
      has_second ? "Checked by a second method, which agrees."
                 : "No second method checked this run, so its own rules decide the verdict.";
  if (!context.mode_search) return note;
  if (!context.target.has_evidence())
    return note + " Without proper priors, a distant mode could hide.";
  return fmt::format("{} A mode could still hide if under {:.1g} of the prior leads uphill to it.",
                     note, context.mode_search->smallest_basin());
}

void add_notes(const RunContext& context, std::optional<bool> has_second, Result& result) {
  if (context.overflows() > 0) {
    result.statistics.push_back({"overflows", static_cast<double>(context.overflows())});
    result.notes.push_back(fmt::format(
        "{} points were rejected because the likelihood overflowed to NaN, far from the posterior.",
        context.overflows()));
  }
  if (context.mode_search && context.target.has_evidence() &&
      std::isnan(result.statistic("smallest_visible_volume")))
    result.statistics.push_back({"smallest_visible_volume", context.mode_search->smallest_basin()});
  if (!result.findings.empty()) return;
  if (has_second) result.notes.push_back(note_on_checks(context, *has_second));
  const double ess = Worst(result.marginals).ess_bulk.value;
  if (has_second && !context.has_goal() && ess < 0.9 * context.settings.ess_target()) {
    result.notes.push_back(
        fmt::format("The run stopped at an ESS of {:.0f}, since the default of {:.0f} would cost "
                    "too much. Ask for more with --ess.",
                    ess, context.settings.ess_target()));
  }
}

}  // namespace

void verify(RunContext& context, Result& result) {
  const Target& target = context.target;
  const Settings& settings = context.settings;
  if (!context.mode_search) require_no_stand_in(result);
  if (context.mode_search && !target.has_evidence()) {
    if (const auto improper = judge_propriety(context, result)) {
      result.findings = {*improper};
      return;
    }
  }
  const auto is_self_checking = spec_of(result.sampler).is_self_checking;
  std::optional<bool> has_second;  // Nothing for an exact method.
  if (settings.classic || settings.start) {
    has_second = false;
  } else if (target.scanned() >= 0 && result.sampler != Sampler::grid) {
    has_second = check_period_search(context, result);
  } else if (is_self_checking == nullptr || !is_self_checking(target)) {
    has_second = context.mode_search && check_by_annealing(context, result);
  } else if (context.mode_search) {
    has_second = true;
  }
  // Annealed draws take the place of nested sampling's own importance draws.
  if (implied_sampler(settings) == Sampler::nested) result.sampler = Sampler::nested;
  if (result.sampler != Sampler::nested) result.dead_points = {};
  if (result.sampler != Sampler::nested) result.deaths = {};
  for (Finding& finding : result.findings) {
    const bool blames_sampler =
        finding.remedy == Remedy::other_sampler || finding.rule == Rule::divergences ||
        finding.rule == Rule::methods_disagree || finding.rule == Rule::missed_mode;
    if (blames_sampler && (result.sampler == Sampler::smc || is_automatic(target, settings)))
      finding.remedy = Remedy::other_model;
  }
  add_notes(context, has_second, result);
}

}  // namespace tercet
