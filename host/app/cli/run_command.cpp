#include "host/app/cli/run_command.hpp"

#include <algorithm>

#include "host/app/cli/commands.hpp"
#include "host/app/cli/data_sets_run.hpp"
#include "host/app/cli/report.hpp"
#include "host/app/cli/run_options.hpp"
#include "host/app/cli/terminal_hooks.hpp"
#include "host/app/merge/ranked_run.hpp"

namespace tercet {
namespace {

int run_and_print(const RunRequest& request, const Ranks& ranks, bool as_json) {
  int status = 0;
  if (ranks.size() > 1 || resumes_ranked_run(request)) {
    at_terminal(request, ranks, [&](const RunHooks& hooks, ProgressBar& bar) {
      execute_on_ranks(request, ranks, hooks, [&](const Setup& setup, const RunRecord& merged) {
        bar.clear();
        status = print_result(merged, as_json, &setup);
      });
    });
    return status;
  }
  const Setup setup = set_up_run(request, {.hung = end_hung_run});
  ThreadPool pool(request.threads);
  at_terminal(request, ranks, [&](RunHooks hooks, ProgressBar& bar) {
    hooks.finished = [&](const Run& run) {
      bar.clear();
      status = print_result(record_of(setup, run), as_json, &setup, &run.result.draws);
    };
    execute(request, setup, pool, hooks);
  });
  return status;
}

}  // namespace

void RunCommand::declare(const Options& options) {
  add_run_options(options, *this);
  add_data_set_options(options, many);
  options.flag("--json", as_json, "Print JSON");
}

int RunCommand::run() {
  const Ranks ranks = Ranks::join(words);
  const auto sets_threads = [](const std::string& word) { return word.starts_with("--threads"); };
  if (std::ranges::none_of(words, sets_threads)) threads = ranks.cores();
  if (many.asks_for_many()) return fit_and_print(*this, many, ranks, as_json);
  if (many.save_draws)
    throw InputError("--save-draws is for many data sets. For one, --out saves the draws.");
  return run_and_print(*this, ranks, as_json);
}

Command run_command() {
  return make_command<RunCommand>("run", "Sample one posterior, or one for each of many data sets");
}

}  // namespace tercet
