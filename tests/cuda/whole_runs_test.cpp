// What a whole run on a GPU costs in traffic, and that it can move to another device.
#include <gtest/gtest.h>

#include "host/app/run/execute.hpp"
#include "host/app/run/set_up.hpp"
#include "host/samplers/checkpointer.hpp"
#include "problems/built_in_model.hpp"
#include "tests/samplers/harness.hpp"
#include "tests/support/backends.hpp"

namespace tercet {
namespace {

Exact exact_by_grid(const std::string& model) {
  ThreadPool pool(1);
  const Result grid =
      execute({{model}, {.sampler = Sampler::grid}, 1}, set_up({model}), pool, {}).result;
  Exact exact = {grid.log_z};
  for (int i = 0; const Marginal& marginal : grid.marginals)
    exact.moments.push_back({i++, marginal.mean, marginal.sd});
  return exact;
}

class OnAGpu : public OnEachBackend {};

INSTANTIATE_TEST_SUITE_P(, OnAGpu, testing::Values(DeviceChoice::cuda, DeviceChoice::simulated),
                         backend_name);

TEST_P(OnAGpu, ALongRunStaysThere) {
  const RunRequest request = {{"wcdm"}, {.sampler = Sampler::nuts, .ess = 1e6}, 1, GetParam()};
  ThreadPool pool(1);
  const auto run = execute(request, set_up(request.model), pool, {});
  EXPECT_TRUE(is_ok_and_matches(run.result, exact_by_grid("wcdm")));
  EXPECT_GE(Worst(run.result.marginals).ess_bulk.value, 1e6);
  EXPECT_GT(run.result.chains_per_group, 1);
  const Traffic traffic = run.traffic.value_or(Traffic{0, ~u64{0}, ~u64{0}});
  EXPECT_LT(traffic.bytes_to_host, 1'000'000U);
  EXPECT_LT(traffic.synchronizations, 200U);
}

// Each leg ends at a limit on calls, and the next takes up its checkpoint.
TEST_P(OnAGpu, ACheckpointMovesThereAndBack) {
  const auto setup = set_up({"lcdm"});
  const Exact exact = exact_by_grid("lcdm");
  ThreadPool pool(2);
  for (const Settings& settings : {Settings{.sampler = Sampler::nuts, .ess = 1e5},
                                   {.sampler = Sampler::hmc, .ess = 1e5},
                                   {.sampler = Sampler::ensemble, .ess = 1e5},
                                   {.ess = 2e4, .tempering = true},
                                   {.sampler = Sampler::nested, .ess = 1e5}}) {
    for (const bool begins_there : {true, false}) {
      RunRequest request = {{"lcdm"}, settings, 1, begins_there ? GetParam() : DeviceChoice::cpu};
      const u64 calls = execute(request, setup, pool, {}).result.likelihood_calls;
      Record state;
      for (const u64 limit : {calls / 50, calls / 3, calls / 2}) {
        request.settings.max_calls = limit;
        execute(request, setup, pool, {.state = &state});
        request.device = request.device == DeviceChoice::cpu ? GetParam() : DeviceChoice::cpu;
        // A run that began again would stop at once, with few calls behind it.
        request.settings.max_calls = 1;
        Record copy = state;
        EXPECT_GE(execute(request, setup, pool, {.state = &copy}).result.likelihood_calls, limit);
      }
      request.settings.max_calls.reset();
      EXPECT_TRUE(
          is_ok_and_matches(execute(request, setup, pool, {.state = &state}).result, exact));
    }
  }
}

}  // namespace
}  // namespace tercet
