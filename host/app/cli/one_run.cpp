#include "host/app/cli/one_run.hpp"

#include <fmt/core.h>

#include "host/app/cli/commands.hpp"
#include "host/app/cli/report.hpp"
#include "host/app/cli/standard_output.hpp"
#include "host/app/cli/terminal_hooks.hpp"
#include "host/app/merge/ranked_run.hpp"

namespace tercet {
namespace {

int run_on_ranks(const RunRequest& request, const Ranks& ranks, bool as_json) {
  int status = 0;
  at_terminal(request, ranks, [&](const RunHooks& hooks, ProgressBar& bar) {
    execute_on_ranks(request, ranks, hooks, [&](const Setup& setup, MergedRun& merged) {
      bar.clear();
      if (!as_json) merged.run.result.draws = sample_of(merged.files.draws());
      print_answer([&] {
        as_json ? fmt::print("{}", to_text(merged.files.summary)) : print_run(setup, merged.run);
      });
      status = exit_status(merged.run.result.findings);
    });
  });
  return status;
}

}  // namespace

int run_and_print(const RunRequest& request, const Ranks& ranks, bool as_json) {
  if (ranks.size() > 1 || resumes_ranked_run(request)) return run_on_ranks(request, ranks, as_json);
  const Setup setup = set_up_run(request, {.hung = end_hung_run});
  ThreadPool pool(request.threads);
  int status = 0;
  at_terminal(request, ranks, [&](RunHooks hooks, ProgressBar& bar) {
    hooks.finished = [&](const Run& run) {
      bar.clear();
      print_answer([&] {
        as_json ? fmt::print("{}", to_text(summarize_run(setup, run))) : print_run(setup, run);
      });
    };
    status = exit_status(execute(request, setup, pool, hooks).result.findings);
  });
  return status;
}

}  // namespace tercet
