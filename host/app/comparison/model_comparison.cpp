#include "host/app/comparison/model_comparison.hpp"

#include <fmt/format.h>

#include "host/app/cli/options.hpp"
#include "host/app/cli/report.hpp"
#include "host/app/cli/text.hpp"
#include "host/base/refuse.hpp"

namespace tercet {

Json ModelComparison::json() const {
  Json summary = write_verdict(verdict);
  summary["notes"] = notes;
  summary["runs"] = runs;
  return summary;
}

std::string ModelComparison::text() const {
  std::string all = fmt::format("{}\n{}\n", format_table(rows, 2), legend);
  for (const std::string& note : notes) all += fmt::format("Note: {}\n", printable(note));
  return all + format_verdict(verdict);
}

int ModelComparison::print(bool as_json) const {
  fmt::print("{}", as_json ? to_text(json()) : text());
  return verdict.is_ok() ? 0 : exit_unreliable;
}

ModelComparison compare_on_same_data(std::span<const RunRecord> runs, std::string_view condition) {
  Findings findings;
  std::vector<std::string> unseen;
  const RunRecord* seen = nullptr;
  for (const RunRecord& run : runs) {
    if (!run.verdict.is_ok())
      findings.push_back({.rule = Rule::unreliable_run, .words = {run.folder}});
    const bool has_hash = run.model != "function" && run.engine != "traced";
    // A header that names no observations may have them written into its source.
    if (!has_hash || run.data.rows == 0) unseen.push_back(run.folder);
    if (!has_hash) continue;
    if (seen == nullptr) seen = &run;
    if (run.data.hash == seen->data.hash) continue;
    refuse(
        "{} and {} were fitted to different data, so they cannot be compared. Run both on the "
        "same rows and columns.",
        run.folder, seen->folder);
  }
  ModelComparison comparison;
  comparison.verdict = verdict_for(findings);
  if (!unseen.empty() && runs.size() > 1) {
    comparison.notes.push_back(
        fmt::format("Tercet cannot see a function's data, nor any that are built into a model, so "
                    "it cannot check those of {}. The comparison is right only if all runs fitted "
                    "the same observations{}.",
                    fmt::join(unseen, ", "), condition));
  }
  return comparison;
}

}  // namespace tercet
