#include <fmt/core.h>

#include <random>

#include "host/cli/commands.hpp"
#include "host/cli/progress_bar.hpp"
#include "host/cli/report.hpp"
#include "host/run/run_directory.hpp"
#include "host/samplers/samplers.hpp"

namespace tercet {

int run_command(const Arguments& arguments) {
  const Stopwatch clock;
  Settings settings = arguments.settings;
  settings.seed = arguments.seed ? *arguments.seed : std::random_device()();
  implied_sampler(settings);  // Refuses contradictions before the data are read.
  const Setup setup = set_up(arguments.request);
  ThreadPool pool(arguments.threads);
  const auto backend = make_backend(setup, choose_device(arguments.device, settings), pool);
  std::optional<RunDirectory> directory;
  if (!arguments.out.empty()) directory.emplace(arguments.out, arguments.overwrite);

  const Result result = [&] {
    ProgressBar bar;
    RunContext context(setup.target, settings, *backend, pool, bar.callback());
    return sample(context);
  }();

  // Printed first, so that a failure to save does not lose it.
  const RunFacts facts = {backend->name(), pool.size(), clock.seconds()};
  const std::string summary = to_text(summarize_run(setup, settings, result, facts));
  if (arguments.json) {
    fmt::print("{}", summary);
  } else {
    print_run(setup, settings, result, facts);
  }
  if (directory) {
    directory->save(summary, setup.target.names(), result.draws.equal_weight(settings.seed), pool);
  }
  return exit_status(result.findings);
}

}  // namespace tercet
