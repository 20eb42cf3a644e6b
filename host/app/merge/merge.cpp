#include "host/app/merge/merge.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "host/app/merge/merged_summary.hpp"
#include "host/app/merge/pool_estimates.hpp"
#include "host/app/merge/pool_rows.hpp"
#include "host/base/memory.hpp"
#include "host/base/prior_text.hpp"
#include "host/stats/chains.hpp"

namespace tercet {
namespace {

constexpr std::array<double Marginal::*, 3> quantiles = {&Marginal::q05, &Marginal::q50,
                                                         &Marginal::q95};

Finding disagreement_about(std::string_view what, const Constituent& one, const Constituent& other,
                           double errors) {
  return {Rule::runs_disagree,
          std::string(what),
          errors,
          not_applicable,
          {},
          {one.run->name, other.run->name}};
}

// One parameter's draws. An angle's are unrolled around one centre, which all runs then share.
class Column {
 public:
  Column(std::span<const Constituent> parts, const std::string& name, std::size_t index)
      : index_(index) {
    const Json& priors = parts[0].run->summary.at("priors");
    const auto text = priors.find(name);
    if (text == priors.end() || !text->get<std::string>().starts_with("periodic(")) return;
    angle_ = parse_prior(text->get<std::string>(), {name, uniform(0, 1)});
    center_ = parts[0].marginals[index].mean;
  }

  // Valid until the next call.
  std::span<const double> of(const ResultTable& draws) {
    if (!angle_) return draws.columns[index_];
    unrolled_ = draws.columns[index_];
    for (double& value : unrolled_) value = angle_->wrap(value, center_);
    return unrolled_;
  }

  void recenter(Constituent& part) {
    if (!angle_) return;
    const Marginal drawn = summarize_chains(of(part.run->draws()), part.run->draws().chains);
    Marginal& own = part.marginals[index_];
    own.mean = drawn.mean;
    own.sd = drawn.sd;
    own.mcse = std::fmax(std::hypot(own.mcse, drawn.mcse), own.mcse);
    for (Mode& mode : part.modes) mode.center[index_] = angle_->wrap(mode.center[index_], center_);
  }

 private:
  std::size_t index_;
  std::optional<Prior> angle_;
  double center_ = 0;
  std::vector<double> unrolled_;
};

void add_quantiles(std::span<const double> draws, Marginal& marginal) {
  if (std::isnan(marginal.mean)) return;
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

// In the mean, or in the share of their draws below one of the merged quantiles.
std::optional<Disagreement> compare_runs(std::span<const Constituent> parts, std::size_t index,
                                         Column& column, const Marginal& pooled) {
  std::array<std::vector<Estimate>, 1 + quantiles.size()> figures;
  for (const Constituent& part : parts) {
    const Marginal& own = part.marginals[index];
    figures.back().push_back({own.mean, own.mcse});
    const std::span<const double> draws = column.of(part.run->draws());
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

// For draws that are independent, or that say less than their runs' summaries do.
Marginal pool_summaries(std::span<const Constituent> parts, std::size_t index,
                        std::span<const double> draws) {
  Marginal pooled = pool_moments(parts, index);
  for (const Constituent& part : parts)
    pooled.rhat = std::fmax(pooled.rhat, part.marginals[index].rhat);
  const auto exact = std::ranges::find_if(
      parts, [](const Constituent& part) { return part.run->summary.at("sampler") == "direct"; });
  if (exact == parts.end()) {
    add_quantiles(draws, pooled);
  } else {
    for (const auto quantile : quantiles) pooled.*quantile = exact->marginals[index].*quantile;
  }
  return pooled;
}

void pool_parameters(std::span<Constituent> parts, const RowPlan& plan, const ResultTable& draws,
                     ThreadPool& pool, Result& result) {
  const bool rests_on_chains =
      plan.chains_per_group > 0 && std::ranges::none_of(parts, &Constituent::is_thinned);
  result.marginals.resize(draws.names.size());
  std::vector<std::optional<Disagreement>> disagreements(draws.names.size());
  pool.for_each(static_cast<int>(draws.names.size()), [&](int i) {
    Column column(parts, draws.names[i], i);
    for (Constituent& part : parts) column.recenter(part);
    Marginal& pooled = result.marginals[i];
    pooled = rests_on_chains
                 ? summarize_chains(column.of(draws), plan.chains, plan.chains_per_group)
                 : pool_summaries(parts, i, column.of(draws));
    disagreements[i] = compare_runs(parts, i, column, pooled);
  });
  const auto worst = std::ranges::max_element(
      disagreements, {}, [](const auto& found) { return found ? found->errors : 0; });
  if (!*worst) return;
  result.findings.push_back(disagreement_about(draws.names[worst - disagreements.begin()],
                                               parts[(*worst)->one], parts[(*worst)->other],
                                               (*worst)->errors));
}

void add_evidence(std::span<const Constituent> parts, Result& result) {
  const std::optional<Estimate> log_z = pool_evidence(parts);
  if (!log_z) return;
  result.log_z = log_z->value;
  result.log_z_err = log_z->error;
  std::vector<Estimate> own;
  for (const Constituent& part : parts)
    own.push_back(part.log_z.value_or(Estimate{not_applicable, 0}));
  if (const auto found = find_disagreement(own, 1)) {
    result.findings.push_back(
        disagreement_about("ln Z", parts[found->one], parts[found->other], found->errors));
    result.log_z_err *= found->errors;
  }
}

// Summaries of release 0.1.0 have only the sentences, of which a merge needs to know these.
Rule stored_rule(const Json& summary, std::size_t k) {
  constexpr std::pair<std::string_view, Rule> sentences[] = {{"The Kish ESS is", Rule::kish_ess},
                                                             {"The bulk ESS of", Rule::bulk_ess},
                                                             {"The tail ESS of", Rule::tail_ess},
                                                             {"the chains disagree.", Rule::rhat}};
  const std::string reason = summary.at("reasons").at(k);
  for (const auto& [words, rule] : sentences) {
    if (summary.contains("findings")
            ? summary["findings"].at(k).at("rule") == name_of(rule)
            : reason.starts_with(words) || (reason.starts_with("R-hat") && reason.ends_with(words)))
      return rule;
  }
  return Rule::unreliable_run;
}

// Returns whether any run was too short.
bool inherit_findings(std::span<const Constituent> parts, Result& result) {
  bool any_short = false;
  for (const Constituent& part : parts) {
    const Json& summary = part.run->summary;
    const std::string advice =
        fmt::format("{}", fmt::join(summary.at("advice").get<std::vector<std::string>>(), " "));
    for (std::size_t k = 0; k < summary.at("reasons").size(); ++k) {
      // Too few draws are no fault once there are enough in all.
      if (is_about_length(stored_rule(summary, k))) {
        any_short = true;
      } else {
        result.findings.push_back({.rule = Rule::unreliable_run,
                                   .words = {part.run->name, summary["reasons"][k], advice}});
      }
    }
    if (part.kept_length == 0 && part.chains_per_group > 0) {
      result.notes.push_back(fmt::format(
          "The chains of {} are too short to stand beside the others, and are left out.",
          part.run->name));
    }
    for (const std::string note : summary.at("notes")) {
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
    if (!has_figures) continue;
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

MergedRun merge_parts(std::span<Constituent> parts, ThreadPool& pool) {
  const RowPlan plan = plan_rows(parts);
  MergedRun merged = {{"the merged run", {}, pool_tables(parts, plan)}, {}};
  const ResultTable& draws = merged.files.draws();
  for (const Constituent& part : parts) {
    if (merged.files.texts.empty()) merged.files.texts = part.run->texts;
  }
  Result& result = merged.run.result;
  result.chains_per_group = plan.chains_per_group;
  result.method = fmt::format("{} runs merged, with {} draws", parts.size(), draws.rows());
  if (plan.chains_per_group > 0) result.method += fmt::format(" in {} chains", plan.chains);
  const bool any_short = inherit_findings(parts, result);
  add_evidence(parts, result);
  pool_parameters(parts, plan, draws, pool, result);
  result.modes = pool_modes(parts);
  if (result.modes.empty()) throw InputError("the summaries list no mode. Run them again.");
  std::ranges::copy(judge_length(parts, plan, any_short, draws.names, result.marginals),
                    std::back_inserter(result.findings));
  merged.files.summary = summarize_merged(parts, draws.names, merged.run);
  return merged;
}

}  // namespace

MergedRun merge_runs(std::span<const FinishedRun> runs, ThreadPool& pool) {
  double values = 0;
  for (const FinishedRun& run : runs) {
    for (const ResultTable& table : run.tables) values += 1.0 * table.rows() * table.names.size();
  }
  require_memory(3 * values * sizeof(double), "the merged run", "Merge fewer, or shorter, runs.");
  std::vector<Constituent> parts = parts_of(runs);
  try {
    return merge_parts(parts, pool);
  } catch (const Json::exception& error) {
    throw InputError(
        fmt::format("the summary of a run is not whole: {}. Run it again.", error.what()));
  }
}

}  // namespace tercet
