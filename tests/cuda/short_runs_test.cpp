// Every sampler, briefly, with the simulated device's kernels under the address and undefined
// behaviour sanitizers.
#include <gtest/gtest.h>

#include "cuda/simulated/simulated_gpu.hpp"
#include "host/app/run/set_up.hpp"
#include "host/inference/gpu_check.hpp"
#include "host/inference/run.hpp"
#include "kernels/hamiltonian/adaptation.hpp"
#include "problems/built_in_model.hpp"

namespace tercet {
namespace {

TEST(Sanitized, SeesAReadPastABuffer) {
  const auto overrun = [] {
    const auto gpu = simulated_gpu();
    const Buffer<double> from(*gpu, std::vector(4, 1.0));
    Buffer<double> to(*gpu, 5);
    gpu->for_each(5, CopyRows{from.data(), to.data(), 5, 1});
  };
  EXPECT_DEATH(overrun(), "AddressSanitizer");
}

TEST(Sanitized, PassesTheCheckBeforeARun) {
  EXPECT_NO_THROW(require_true_kernels(simulated_gpu()));
}

TEST(Sanitized, RunsEverySampler) {
  const std::vector<std::pair<ModelRequest, Settings>> plans = {
      {{"wcdm"}, {.sampler = Sampler::nuts, .ess = 1000, .metric = MetricKind::curved}},
      {{"lcdm"}, {.sampler = Sampler::hmc, .chains = 640, .draws = 100}},
      {{"lcdm"}, {.sampler = Sampler::nuts, .ess = 1000, .metric = MetricKind::low_rank}},
      {{"lcdm"}, {.sampler = Sampler::ensemble, .ess = 1000}},
      {{"lcdm"}, {.ess = 500, .tempering = true}},
      {{"sinusoid"}, {.ess = 1000, .live_points = 200}},
      {{"sinusoid"}, {.sampler = Sampler::grid, .ess = 1000}}};
  ThreadPool pool(1);
  for (const auto& [request, settings] : plans) {
    const auto setup = set_up(request);
    const auto backend = make_backend(setup, DeviceChoice::simulated, pool);
    const Result result = run_model(setup, settings, *backend, pool).result;
    EXPECT_TRUE(result.findings.empty())
        << result.method << ": " << name_of(result.findings[0].rule);
  }
}

}  // namespace
}  // namespace tercet
