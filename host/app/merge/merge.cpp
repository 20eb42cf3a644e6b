#include "host/app/merge/merge.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "host/app/merge/pool_estimates.hpp"
#include "host/app/merge/pool_rows.hpp"
#include "host/app/run/summary.hpp"
#include "host/base/memory.hpp"
#include "host/stats/chains.hpp"

namespace tercet {
namespace {

constexpr std::array<double Marginal::*, 3> quantiles = {&Marginal::q05, &Marginal::q50,
                                                         &Marginal::q95};

Finding disagreement_about(std::string_view what, const Constituent& one, const Constituent& other,
                           double errors) {
  return {.rule = Rule::runs_disagree,
          .parameter = std::string(what),
          .value = errors,
          .words = {one.folder, other.folder}};
}

// One parameter's draws. An angle's are unrolled around one centre, which all runs then share.
class Column {
 public:
  Column(std::size_t index, const std::optional<Prior>& prior, double center)
      : index_(index), angle_(prior && prior->periodic ? prior : std::nullopt), center_(center) {}

  // This parameter's column of a table. The span is valid until the next call.
  std::span<const double> of(const SavedTable& draws) {
    if (!angle_) return draws.columns[index_];
    unrolled_ = draws.columns[index_];
    for (double& value : unrolled_) value = angle_->wrap(value, center_);
    return unrolled_;
  }

  void recenter(Constituent& part) {
    if (!angle_) return;
    const Marginal drawn = summarize_chains(of(part.draws()), part.draws().chains);
    Marginal& own = part.marginals[index_];
    own.mean = drawn.mean;
    own.sd = drawn.sd;
    own.mcse = std::fmax(std::hypot(own.mcse, drawn.mcse), own.mcse);
    for (Mode& mode : part.modes) mode.center[index_] = angle_->wrap(mode.center[index_], center_);
  }

 private:
  std::size_t index_;
  std::optional<Prior> angle_;
  double center_;
  std::vector<double> unrolled_;
};

void add_quantiles(std::span<const double> draws, Marginal& marginal) {
  if (std::ranges::any_of(draws, [](double x) { return std::isnan(x); })) return;
  std::vector<double> values(draws.begin(), draws.end());
  const auto at = [&](double share) {
    return values.begin() + std::llround(share * (values.size() - 1));
  };
  std::nth_element(values.begin(), at(0.5), values.end());
  std::nth_element(values.begin(), at(0.05), at(0.5));
  marginal.q05 = *at(0.05);
  marginal.q50 = *at(0.5);
  std::nth_element(at(0.5), at(0.95), values.end());
  marginal.q95 = *at(0.95);
}

// Whether two runs disagree in the mean, or in the share of their draws below one of the merged
// quantiles.
std::optional<Disagreement> compare_runs(std::span<const Constituent> parts, std::size_t index,
                                         Column& column, const Marginal& pooled) {
  std::array<std::vector<Estimate>, 1 + quantiles.size()> figures;
  for (const Constituent& part : parts) {
    const Marginal& own = part.marginals[index];
    figures.back().push_back({own.mean, own.mcse});
    const std::span<const double> draws = column.of(part.draws());
    const auto count = static_cast<double>(draws.size());
    // Resampling to equal weights adds noise of its own, and so does thinning.
    const double inverse_ess = 1 / std::fmin(own.ess_bulk, own.ess_tail) +
                               (part.chains_per_group == 0 || part.is_thinned() ? 1 / count : 0);
    for (std::size_t k = 0; k < quantiles.size(); ++k) {
      const double bound = pooled.*quantiles[k];
      const double share =
          std::ranges::count_if(draws, [&](double x) { return x < bound; }) / count;
      figures[k].push_back(
          {share, std::sqrt(std::max(share * (1 - share), 0.05 * 0.95) * inverse_ess)});
    }
  }
  for (const std::vector<Estimate>& estimates : figures) {
    const auto tests = static_cast<double>(figures.size() * parts[0].marginals.size());
    if (const auto found = find_disagreement(estimates, tests)) return found;
  }
  return std::nullopt;
}

// The runs' own summaries are pooled if the draws are independent, or thinned.
Marginal pool_summaries(std::span<const Constituent> parts, std::size_t index,
                        std::span<const double> draws) {
  Marginal pooled = pool_moments(parts, index);
  for (const Constituent& part : parts)
    pooled.rhat = std::fmax(pooled.rhat, part.marginals[index].rhat);
  const auto exact = std::ranges::find(parts, "direct", &RunRecord::sampler);
  if (exact == parts.end()) {
    add_quantiles(draws, pooled);
  } else {
    for (const auto quantile : quantiles) pooled.*quantile = exact->marginals[index].*quantile;
  }
  return pooled;
}

// A function's blob may be anything, such as the time that its call took.
bool is_judged(const RunRecord& run, std::size_t index) {
  return run.model != "function" || index + run.derived.size() < run.names.size();
}

void pool_parameters(std::span<Constituent> parts, const RowPlan& plan, ThreadPool& pool,
                     RunRecord& result) {
  const SavedTable& draws = result.draws();
  const std::vector<std::optional<Prior>> priors = result.parsed_priors();
  const bool rests_on_chains =
      plan.chains_per_group > 0 && std::ranges::none_of(parts, &Constituent::is_thinned);
  std::vector<std::optional<Disagreement>> disagreements(draws.names.size());
  pool.for_each(static_cast<int>(draws.names.size()), [&](int i) {
    Column column(i, priors[i], parts[0].marginals[i].mean);
    for (Constituent& part : parts) column.recenter(part);
    Marginal& pooled = result.marginals[i];
    pooled = rests_on_chains
                 ? summarize_chains(column.of(draws), plan.chains, plan.chains_per_group)
                 : pool_summaries(parts, i, column.of(draws));
    if (is_judged(result, i)) disagreements[i] = compare_runs(parts, i, column, pooled);
  });
  const auto worst = std::ranges::max_element(
      disagreements, {}, [](const auto& found) { return found ? found->errors : 0; });
  if (!*worst) return;
  result.verdict.findings.push_back(disagreement_about(draws.names[worst - disagreements.begin()],
                                                       parts[(*worst)->one], parts[(*worst)->other],
                                                       (*worst)->errors));
}

void add_evidence(std::span<const Constituent> parts, RunRecord& result) {
  result.log_z = pool_evidence(parts).value_or(no_estimate);
  std::vector<Estimate> own;
  for (const Constituent& part : parts)
    own.push_back(part.evidence().value_or(Estimate{not_applicable, 0}));
  if (const auto found = find_disagreement(own, 1)) {
    result.verdict.findings.push_back(
        disagreement_about("ln Z", parts[found->one], parts[found->other], found->errors));
    result.log_z.error *= found->errors;
  }
}

// Returns whether any run was too short.
bool inherit_findings(std::span<const Constituent> parts, RunRecord& result) {
  bool any_short = false;
  for (const Constituent& part : parts) {
    const Verdict& verdict = part.verdict;
    const std::string advice = fmt::to_string(fmt::join(verdict.advice, " "));
    for (std::size_t k = 0; k < verdict.reasons.size(); ++k) {
      // Too few draws are no fault once there are enough in all.
      if (is_about_length(verdict.findings[k].rule)) {
        any_short = true;
      } else {
        result.verdict.findings.push_back(
            {.rule = Rule::unreliable_run, .words = {part.folder, verdict.reasons[k], advice}});
      }
    }
    if (part.kept_length == 0 && part.chains_per_group > 0) {
      result.notes.push_back(fmt::format(
          "The chains of {} are too short to stand beside the others, and are left out.",
          part.folder));
    }
    for (const std::string& note : part.notes) {
      if (std::ranges::count(result.notes, note) == 0) result.notes.push_back(note);
    }
  }
  if (any_short) {
    result.notes.emplace_back(
        "Some runs were too short to pass alone, and so made no search for missed modes.");
  }
  return any_short;
}

Findings judge_length(std::span<const Constituent> parts, const RowPlan& plan, bool any_short,
                      std::span<const std::string> names, std::span<const Marginal> marginals) {
  const bool is_thinned = std::ranges::any_of(parts, &Constituent::is_thinned);
  std::vector<std::string> judged_names;
  std::vector<Marginal> judged;
  for (std::size_t i = 0; i < names.size(); ++i) {
    // A derived quantity may be constant, and have no such figures in any run.
    const bool has_figures = std::ranges::all_of(parts, [&](const Constituent& part) {
      const Marginal& own = part.marginals[i];
      const bool has_tail = own.ess_tail > 0 || part.is_thinned();
      return own.ess_bulk > 0 && (part.chains_per_group == 0 || (has_tail && own.rhat > 0));
    });
    if (!has_figures || !is_judged(parts[0], i)) continue;
    judged_names.push_back(names[i]);
    judged.push_back(marginals[i]);
    // A run stops as soon as its R-hat passes, so that of several is often just above the limit.
    // Each run's chains agree, and compare_runs has set the runs against each other.
    if (!any_short) judged.back().rhat = 1;
    if (is_thinned) judged.back().ess_tail = marginals[i].ess_bulk;
  }
  if (judged.empty()) return {{Rule::ess_undefined}};
  if (plan.chains_per_group > 0) return judge_chains(judged_names, judged);
  Findings findings;
  judge_kish_ess(Worst(judged).ess_bulk.value, findings);
  for (Finding& finding : findings) finding.remedy = Remedy::more_runs;
  return findings;
}

}  // namespace

RunRecord merge_runs(std::vector<RunRecord> runs, ThreadPool& pool) {
  double values = 0;
  for (const RunRecord& run : runs) {
    for (const auto& [name, table] : run.tables) values += 1.0 * table.rows() * table.names.size();
  }
  require_memory(3 * values * sizeof(double), "the merged run", "Merge fewer, or shorter, runs.");
  std::vector<Constituent> parts = parts_of(std::move(runs));
  const RowPlan plan = plan_rows(parts);
  RunRecord merged = static_cast<const RunRecord&>(parts[0]);
  merged.tables = pool_tables(parts, plan);
  merged.chains_per_group = plan.chains_per_group;
  merged.method = fmt::format("{} runs merged, with {} draws", parts.size(), merged.draws().rows());
  if (plan.chains_per_group > 0) merged.method += fmt::format(" in {} chains", plan.chains);
  merged.verdict = {};
  merged.notes.clear();
  const bool any_short = inherit_findings(parts, merged);
  add_evidence(parts, merged);
  pool_parameters(parts, plan, pool, merged);
  merged.modes = pool_modes(parts);
  if (merged.modes.empty()) throw InputError("the summaries list no mode. Run them again.");
  merged.weight_between_modes = weight_between(merged.modes);
  std::ranges::copy(judge_length(parts, plan, any_short, merged.names, merged.marginals),
                    std::back_inserter(merged.verdict.findings));
  merged.verdict = verdict_for(merged.verdict.findings);
  complete_record(parts, merged);
  return merged;
}

}  // namespace tercet
