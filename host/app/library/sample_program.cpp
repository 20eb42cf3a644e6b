#include "host/app/run/summary.hpp"
#include "tercet/sample.hpp"

namespace tercet {

Fit sample_program(const ScalarProgram& scalar, const FastProgram& fast,
                   std::map<std::string, DataArray> data, const Settings& settings, int threads) {
  const Stopwatch clock;
  const Setup setup = set_up(
      {"model"}, std::make_shared<UserModel>(scalar, fast, *data_in_memory(std::move(data))));
  ThreadPool pool(threads > 0 ? threads : available_threads());
  Run run = run_model(setup, settings, *make_backend(setup, DeviceChoice::cpu, pool), pool);
  run.total_seconds = clock.seconds();
  std::string summary = to_text(summarize_run(setup, run));
  return {setup.target.shown_names(), std::move(run.result), std::move(summary)};
}

}  // namespace tercet
