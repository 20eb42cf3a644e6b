#include <fmt/core.h>

#include <random>

#include "host/cli/commands.hpp"
#include "host/cli/progress_bar.hpp"
#include "host/cli/report.hpp"
#include "host/run/run_directory.hpp"
#include "host/run/saved_run.hpp"
#include "problems/input_error.hpp"

namespace tercet {
namespace {

void save(const RunDirectory& directory, const Setup& setup, const Run& run,
          std::string_view summary, bool with_pointwise, ThreadPool& pool) {
  const Draws draws = run.result.draws.equal_weight(run.settings.seed);
  Draws latents;
  std::optional<DrawColumns> pointwise;
  if (with_pointwise) {
    latents = run.result.latent_draws.equal_weight(run.settings.seed);
    std::vector<std::string> names(setup.rows);
    for (std::size_t k = 0; k < names.size(); ++k) names[k] = fmt::format("log_lik[{}]", k + 1);
    pointwise = columns_of(std::move(names), latents);
    pointwise->fill = [&, point_at = pointwise->fill](i64 draw, double* values) {
      std::vector<double> point(latents.dim());
      std::vector<double> outputs(setup.target.outputs.size());
      point_at(draw, point.data());
      setup.target.record(point, outputs.data(), values);
    };
  }
  directory.save(summary, columns_of(setup.target.shown_names(), draws), pointwise, pool);
}

// A user's model may not compile for the GPU, which only matters if the GPU was asked for.
std::unique_ptr<Backend> backend_for(const Setup& setup, const Arguments& arguments,
                                     ThreadPool& pool) {
  const Device device = choose_device(arguments.device, arguments.settings);
  try {
    return make_backend(setup, device, pool);
  } catch (const InputError&) {
    if (arguments.device != Device::automatic || device == Device::cpu) throw;
    return make_backend(setup, Device::cpu, pool);
  }
}

}  // namespace

int run_command(const Arguments& arguments) {
  const Stopwatch clock;
  Settings settings = arguments.settings;
  settings.seed = arguments.seed ? *arguments.seed : std::random_device()();
  if (arguments.mode && arguments.start_from.empty()) {
    throw InputError("--mode picks a mode of an earlier run. Name that run with --start-from DIR.");
  }
  const Setup setup = set_up(arguments.request);
  if (arguments.pointwise && (arguments.out.empty() || !setup.user_model || setup.rows == 0)) {
    throw InputError("--pointwise needs --out, and a model's header that observes data.");
  }
  if (!arguments.start_from.empty()) {
    settings.start =
        starting_mode(load_run(arguments.start_from), arguments.mode.value_or(1), setup);
  }
  implied_sampler(settings);  // Refuses contradictions before a folder is made.
  ThreadPool pool(arguments.threads);
  const auto backend = backend_for(setup, arguments, pool);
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
  if (directory) save(*directory, setup, run, summary, arguments.pointwise, pool);
  return exit_status(result.findings);
}

}  // namespace tercet
