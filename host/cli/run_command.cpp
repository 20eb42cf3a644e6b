#include <fmt/core.h>

#include <random>

#include "host/cli/commands.hpp"
#include "host/cli/progress_bar.hpp"
#include "host/cli/report.hpp"
#include "host/run/run_directory.hpp"
#include "host/run/saved_run.hpp"
#include "problems/input_error.hpp"

namespace tercet {

int run_command(const Arguments& arguments) {
  const Stopwatch clock;
  Settings settings = arguments.settings;
  settings.seed = arguments.seed ? *arguments.seed : std::random_device()();
  if (arguments.mode && arguments.start_from.empty()) {
    throw InputError("--mode picks a mode of an earlier run. Name that run with --start-from DIR.");
  }
  const Setup setup = set_up(arguments.request);
  if (!arguments.start_from.empty()) {
    settings.start =
        starting_mode(load_run(arguments.start_from), arguments.mode.value_or(1), setup);
  }
  implied_sampler(settings);  // Refuses contradictions before a folder is made.
  ThreadPool pool(arguments.threads);
  const auto backend = make_backend(setup, choose_device(arguments.device, settings), pool);
  std::optional<RunDirectory> directory;
  if (!arguments.out.empty()) directory.emplace(arguments.out, arguments.overwrite);

  Run run = run_model(setup, settings, *backend, pool, ProgressBar().callback());
  run.total_seconds = clock.seconds();
  const Result& result = run.result;

  // Printed first, so that a failure to save does not lose it.

  const std::string summary = to_text(summarize_run(setup, run));
  if (arguments.json) {
    fmt::print("{}", summary);
  } else {
    print_run(setup, run);
  }
  if (directory) {
    directory->save(summary, setup.target.names(), result.draws.equal_weight(settings.seed), pool);
  }
  return exit_status(result.findings);
}

}  // namespace tercet
