#include "host/app/cli/data_sets_run.hpp"

#include <fmt/format.h>

#include "host/app/cli/standard_output.hpp"
#include "host/app/cli/terminal_hooks.hpp"
#include "host/app/cli/text.hpp"
#include "host/app/data_sets/fit_all.hpp"
#include "host/app/data_sets/results_table.hpp"
#include "host/io/results/summary_json.hpp"

namespace tercet {
namespace {

constexpr int most_faults_shown = 10;

struct Tally {
  explicit Tally(std::span<const RunRecord> rows) {
    for (const RunRecord& row : rows)
      ++(row.verdict.is_ok() ? ok : row.verdict.name == error_verdict ? errors : unreliable);
  }

  bool is_sound() const { return errors + unreliable == 0; }

  i64 ok = 0;
  i64 errors = 0;
  i64 unreliable = 0;
};

void print_json(const RunRequest& request, const DataSetResults& results, const Tally& tally) {
  std::string opening = to_text(
      {{"format", summary_format},
       {"version", TERCET_VERSION},
       {"model", request.model.model},
       {"seed", results.seed},
       {"verdict", tally.is_sound() ? "ok" : "unreliable"},
       {"counts", {{"ok", tally.ok}, {"unreliable", tally.unreliable}, {"error", tally.errors}}},
       {"seconds", {{"total", request.clock.seconds()}}}});
  opening.erase(opening.rfind("\n}"));
  fmt::print("{},\n  \"data_sets\": [", opening);
  for (const RunRecord& row : results.rows)
    fmt::print("{}\n    {}", &row == results.rows.data() ? "" : ",", to_line(write_row(row)));
  fmt::print("\n  ]\n}}\n");
}

std::string format_tally(const RunRequest& request, const DataSetResults& results,
                         const Tally& tally) {
  std::string text = fmt::format(
      "{} on {} data set{}, seed {}, in {}: {} ok, {} unreliable, {} with errors\n",
      printable(request.model.model), results.rows.size(), results.rows.size() > 1 ? "s" : "",
      results.seed, duration(request.clock.seconds()), tally.ok, tally.unreliable, tally.errors);
  int shown = 0;
  for (const RunRecord& row : results.rows) {
    if (row.verdict.is_ok()) continue;
    if (++shown > most_faults_shown) return text + "  and more, which the table lists\n";
    text +=
        fmt::format("  - {}: {}\n", printable(row.data_set), printable(row.verdict.reasons.at(0)));
  }
  return text;
}

}  // namespace

void add_data_set_options(const Options& run, DataSetsRequest& many) {
  const Options options = run.group("Many data sets");
  options.paths("--data-files", many.files, "Fit each of these files, or each file in a folder");
  options.path("--data-list", many.list_file, "FILE", "Fit each file that this one lists");
  options.path("--group-by", many.group_column, "COLUMN",
               "Fit the rows of --data with each label in this column");
  options.flag("--save-draws", many.save_draws, "Also save each whole run, in DIR/runs");
}

int fit_and_print(const RunRequest& request, const DataSetsRequest& many, const Ranks& ranks,
                  bool as_json) {
  DataSetResults results;
  at_terminal(request, ranks, [&](const RunHooks& hooks, ProgressBar& /*bar*/) {
    results = fit_data_sets(request, many, ranks, hooks);
  });
  if (!ranks.is_first()) return 0;
  const Tally tally(results.rows);
  if (as_json) {
    print_answer([&] { print_json(request, results, tally); });
  } else if (request.out.empty()) {
    print_answer([&] {
      write_results_table(results.rows, [](std::string_view line) { fmt::print("{}", line); });
    });
    fmt::print(stderr, "{}", format_tally(request, results, tally));
  } else {
    fmt::print("{}The table is {}\n", format_tally(request, results, tally),
               printable((std::filesystem::path(request.out) / results_file_name).string()));
  }
  return tally.is_sound() ? 0 : exit_unreliable;
}

}  // namespace tercet
