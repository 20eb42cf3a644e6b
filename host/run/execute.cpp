#include "host/run/execute.hpp"

#include <fmt/core.h>

#include <random>

#include "host/run/run_directory.hpp"
#include "host/run/saved_run.hpp"
#include "host/run/summary.hpp"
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
std::unique_ptr<Backend> backend_for(const Setup& setup, const RunRequest& request,
                                     ThreadPool& pool) {
  const Device device = choose_device(request.device, request.settings);
  try {
    return make_backend(setup, device, pool);
  } catch (const InputError&) {
    if (request.device != Device::automatic || device == Device::cpu) throw;
    return make_backend(setup, Device::cpu, pool);
  }
}

}  // namespace

Run execute(const RunRequest& request, const Setup& setup, ThreadPool& pool,
            const RunHooks& hooks) {
  Settings settings = request.settings;
  settings.seed = request.seed ? *request.seed : std::random_device()();
  if (request.mode && request.start_from.empty())
    throw InputError("--mode picks a mode of an earlier run. Name that run with --start-from DIR.");
  if (request.pointwise && (request.out.empty() || !setup.user_model || setup.rows == 0))
    throw InputError("--pointwise needs --out, and a model's header that observes data.");
  if (!request.start_from.empty())
    settings.start = starting_mode(load_run(request.start_from), request.mode.value_or(1), setup);
  implied_sampler(settings);  // Refuses contradictions before a folder is made.
  const auto backend = backend_for(setup, request, pool);
  std::optional<RunDirectory> directory;
  if (!request.out.empty()) directory.emplace(request.out, request.overwrite);

  Run run = run_model(setup, settings, *backend, pool, hooks.progress);
  run.total_seconds = request.clock.seconds();
  if (hooks.finished) hooks.finished(run);
  if (directory)
    save(*directory, setup, run, to_text(summarize_run(setup, run)), request.pointwise, pool);
  return run;
}

}  // namespace tercet
