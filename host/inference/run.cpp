#include "host/inference/run.hpp"

#include "host/models/model.hpp"

namespace tercet {

Run run_model(const Setup& setup, const Settings& settings, Backend& backend, ThreadPool& pool,
              const Progress& progress, const RunControl& control) {
  RunContext context(setup.target, settings, backend, pool, progress, control);
  Run run;
  run.settings = settings;
  run.result = setup.likelihood->sample(context);
  run.total_seconds = context.earlier_seconds();
  run.device = backend.name();
  run.threads = pool.size();
  setup.likelihood->describe(setup, pool, run);
  setup.likelihood->review(setup, context, run);
  std::ranges::copy(setup.reading.notes, std::back_inserter(run.result.notes));
  return run;
}

}  // namespace tercet
