#include <fmt/core.h>

#include "host/cli/commands.hpp"
#include "host/cli/progress_bar.hpp"
#include "host/cli/report.hpp"
#include "host/cli/run_options.hpp"
#include "host/run/execute.hpp"

namespace tercet {
namespace {

struct RunCommand : RunRequest {
  bool as_json = false;

  void declare(const Options& options) {
    add_run_options(options, *this);
    options.flag("--json", as_json, "Print JSON");
  }

  int run() const {
    const Setup setup = set_up(model);
    ThreadPool pool(threads);
    std::optional<ProgressBar> bar(std::in_place);
    const auto print = [&](const Run& run) {
      bar.reset();
      as_json ? fmt::print("{}", to_text(summarize_run(setup, run))) : print_run(setup, run);
    };
    return exit_status(execute(*this, setup, pool, {bar->callback(), print}).result.findings);
  }
};

}  // namespace

Command run_command() { return make_command<RunCommand>("run", "Sample one posterior"); }

}  // namespace tercet
