#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "host/app/cli/commands.hpp"
#include "host/app/cli/report.hpp"
#include "host/app/cli/text.hpp"
#include "host/base/refuse.hpp"

namespace tercet {
namespace {

bool has_unknown_data(const RunRecord& run) {
  return run.model == "function" || run.engine == "traced";
}

Estimate log_bayes_factor(const RunRecord& one, const RunRecord& other) {
  for (const RunRecord* run : {&one, &other}) {
    if (run->evidence()) continue;
    refuse("{} has no evidence. Run it again with proper priors, and --sampler auto or nested.",
           run->folder);
  }
  if (one.data.hash != other.data.hash && !has_unknown_data(one) && !has_unknown_data(other)) {
    refuse(
        "{} and {} were fitted to different data, so their evidences cannot be compared. "
        "Run both on the same rows and columns.",
        one.folder, other.folder);
  }
  return {one.log_z.value - other.log_z.value, std::hypot(one.log_z.error, other.log_z.error)};
}

struct BayesCommand {
  std::vector<std::string> folders;
  bool as_json = false;

  void declare(const Options& options) {
    options.texts("DIR", folders, "Two or more; each is set against the first", 2);
    options.flag("--json", as_json, "Print JSON");
  }

  int run() const;
};

int BayesCommand::run() const {
  std::vector<RunRecord> runs(folders.size());
  std::ranges::transform(folders, runs.begin(), load_run);

  Findings findings;
  Json entries = Json::array();
  std::vector<std::vector<std::string>> rows = {{"run", "model", "ln Z", "ln B", "odds"}};
  for (const RunRecord& run : runs) {
    const bool first = &run == runs.data();
    Estimate factor = log_bayes_factor(run, runs[0]);
    if (first) factor.error = 0;
    entries.push_back({{"run", run.folder},
                       {"model", run.model},
                       {"log_z", run.log_z.value},
                       {"log_z_err", run.log_z.error},
                       {"log_bayes_factor", factor.value},
                       {"log_bayes_factor_err", factor.error}});
    rows.push_back({run.folder, run.model, log_with_error(run.log_z.value, run.log_z.error),
                    first ? "-" : log_with_error(factor.value, factor.error),
                    first ? "-" : odds(factor.value)});
    if (!run.verdict.is_ok()) {
      findings.push_back({.rule = Rule::unreliable_run, .words = {run.folder}});
    }
  }
  std::vector<std::string> notes;
  if (std::ranges::any_of(runs, has_unknown_data)) {
    notes.emplace_back(
        "Tercet cannot see a function's data. B is right only if all runs fitted the same "
        "observations, and their likelihoods keep their normalising constants.");
  }
  if (as_json) {
    Json summary = write_verdict(verdict_for(findings));
    summary["notes"] = notes;
    summary["runs"] = entries;
    fmt::print("{}", to_text(summary));
  } else {
    print_table(rows, 2);
    fmt::print(
        "\nB is the Bayes factor for each run over the first. It depends on the priors' widths.\n");
    for (const std::string& note : notes) fmt::print("Note: {}\n", note);
    print_verdict(findings);
  }
  return exit_status(findings);
}

}  // namespace

Command bayes_command() {
  return make_command<BayesCommand>("bayes", "Bayes factors between saved runs on the same data");
}

}  // namespace tercet
