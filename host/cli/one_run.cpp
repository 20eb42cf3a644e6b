#include "host/cli/one_run.hpp"

#include <fmt/core.h>

#include "host/cli/commands.hpp"
#include "host/cli/progress_bar.hpp"
#include "host/cli/report.hpp"
#include "host/cli/stop_signals.hpp"
#include "host/run/execute.hpp"

namespace tercet {

int run_and_print(const RunRequest& request, bool as_json) {
  const Setup setup = set_up(request.model);
  ThreadPool pool(request.threads);
  std::optional<ProgressBar> bar(std::in_place);
  const auto print = [&](const Run& run) {
    bar.reset();
    as_json ? fmt::print("{}", to_text(summarize_run(setup, run))) : print_run(setup, run);
    std::fflush(stdout);
  };
  const auto notice = [](const std::string& text) { fmt::print(stderr, "tercet: {}\n", text); };
  std::optional<StopSignals> signals;
  if (!request.out.empty()) signals.emplace();
  try {
    const RunHooks hooks = {bar->callback(), print, StopSignals::flag(), notice};
    return exit_status(execute(request, setup, pool, hooks).result.findings);
  } catch (const Interrupted&) {
    bar.reset();
    StopSignals::pass_on(fmt::format("stopped. Continue with tercet resume {}", request.out));
  }
}

}  // namespace tercet
