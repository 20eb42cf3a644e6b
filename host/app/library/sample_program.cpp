#include "host/app/run/execute.hpp"
#include "host/app/run/summary.hpp"
#include "host/models/header/setup.hpp"
#include "tercet/sample.hpp"

namespace tercet {

Fit sample_program(const ScalarProgram& scalar, const FastProgram& fast,
                   std::map<std::string, DataArray> data, const Settings& settings, int threads) {
  const RunRequest request = {
      .model = {"model"}, .settings = settings, .seed = settings.seed, .device = DeviceChoice::cpu};
  const Setup setup = set_up(
      request.model, std::make_shared<UserModel>(scalar, fast, *data_in_memory(std::move(data))));
  ThreadPool pool(threads > 0 ? threads : request.threads);
  Run run = execute(request, setup, pool, {.wants_draws = true});
  std::string summary = to_text(summarize_run(setup, run));
  return {setup.target.shown_names(), std::move(run.result), std::move(summary)};
}

}  // namespace tercet
