#include "host/inference/run.hpp"

#include "host/inference/sample.hpp"
#include "host/samplers/grid/quadrature.hpp"

namespace tercet {
namespace {

// By the grid or else by nested sampling, in what is left of the run's time.
std::optional<Estimate> log_evidence(const Setup& setup, RunContext& whole, const Result& so_far) {
  const auto backend = make_backend(setup, DeviceChoice::cpu, whole.pool);
  const Settings settings = {
      .sampler = Sampler::nested,
      .seed = whole.settings.seed,
      .max_seconds = whole.settings.max_seconds - so_far.sampling_seconds - so_far.check_seconds,
      .max_calls = whole.settings.max_calls};
  RunContext context(setup.target, settings, *backend, whole.pool, {}, {whole.backend.interrupt});
  try {
    const Mesh mesh = build_mesh(context);
    const double error = mesh.relative_error + evaluate_nodes(context, mesh).total_cut;
    if (error < 1e-3) return Estimate{mesh.log_z, error};
  } catch (const GridRefusal&) {
    // Nested sampling serves as well.
  }
  if (context.limit_reached()) return std::nullopt;
  const Result result = sample(context);
  if (!result.findings.empty()) return std::nullopt;
  return Estimate{result.log_z, result.log_z_err};
}

void add_odds_of_signal(const Setup& setup, RunContext& context, Result& result) {
  if (!result.findings.empty() || std::isnan(result.log_z)) return;
  const std::optional<Setup> quiet = setup.model->without_signal(setup);
  if (!quiet) return;
  if (const auto null = log_evidence(*quiet, context, result)) {
    result.log_odds_of_signal = {result.log_z - null->value,
                                 std::hypot(result.log_z_err, null->error)};
  } else {
    result.notes.emplace_back(
        "There are no odds of a signal: the evidence for none failed, or met the run's limit.");
  }
}

}  // namespace

Run run_model(const Setup& setup, const Settings& settings, Backend& backend, ThreadPool& pool,
              const Progress& progress, const RunControl& control) {
  RunContext context(setup.target, settings, backend, pool, progress, control);
  Run run;
  run.settings = settings;
  run.result = sample(context);
  run.total_seconds = context.earlier_seconds();
  run.device = backend.name();
  run.threads = pool.size();
  setup.model->review(setup, run.result, !run.result.findings.empty() && context.limit_reached());
  add_odds_of_signal(setup, context, run.result);
  std::ranges::copy(setup.reading.notes, std::back_inserter(run.result.notes));
  return run;
}

}  // namespace tercet
