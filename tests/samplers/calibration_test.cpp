// The quick part of bench/calibrate.
#include "bench/calibration/simulate.hpp"
#include "bench/calibration/studies.hpp"
#include "bench/calibration/truth.hpp"
#include "host/app/run/set_up.hpp"
#include "host/inference/processor.hpp"
#include "host/inference/sample.hpp"
#include "problems/built_in_model.hpp"
#include "tests/samplers/harness.hpp"

namespace tercet {
namespace {

constexpr Seeds seeds = {1, 40};
// Of an sd estimated from that many runs, relative to itself.
const double scatter_error = 1 / std::sqrt(2.0 * seeds.count);

TEST(Calibration, NestedSamplingQuotesItsRealError) {
  ThreadPool pool(2);
  for (const std::string& model : models_or_all({})) {
    const Calibration found = calibrate(model, {"", Sampler::nested, true}, seeds, pool);
    EXPECT_EQ(found.ok_runs, seeds.count) << model;
    EXPECT_LT(found.log_z_rms, 0.01) << model;
    EXPECT_NEAR(found.scatter_over_quoted, 1, allowed_errors * scatter_error) << model;
    EXPECT_NEAR(found.mean_z_rms, 1, allowed_errors * scatter_error) << model;
    EXPECT_FALSE(found.worst_weight_rms > 0.005) << model;
  }
}

TEST(Calibration, ChainsQuoteTheirRealError) {
  ThreadPool pool(2);
  for (const Sampler sampler : {Sampler::nuts, Sampler::ensemble}) {
    const Calibration found = calibrate("lcdm", {"", sampler}, seeds, pool);
    EXPECT_EQ(found.ok_runs, seeds.count);
    EXPECT_NEAR(found.mean_z_rms, 1, allowed_errors * scatter_error) << name_of(sampler);
  }
}

TEST(Calibration, NoRunIsOkAndWrongOnSimulatedData) {
  ThreadPool pool(2);
  const std::vector<Contestant> all = {{"auto", Sampler::automatic},
                                       {"nested", Sampler::nested},
                                       {"ensemble", Sampler::ensemble},
                                       {"nuts", Sampler::nuts}};
  constexpr Seeds few = {1, 6};
  const std::vector<Verdicts> sinusoids = tally_verdicts(simulate_sinusoid, all, few, pool);
  const std::vector<Verdicts> supernovae = tally_verdicts(simulate_supernovae, all, few, pool);
  EXPECT_EQ(sinusoids[0].ok, few.count);
  for (std::size_t c = 0; c < all.size(); ++c) {
    EXPECT_EQ(sinusoids[c].ok_but_wrong, std::vector<std::string>()) << all[c].name;
    EXPECT_EQ(supernovae[c].ok_but_wrong, std::vector<std::string>()) << all[c].name;
    EXPECT_EQ(supernovae[c].alarms, std::vector<std::string>()) << all[c].name;
  }
}

TEST(Calibration, TheScoringSeesAWrongRun) {
  const auto setup = set_up({"sinusoid"});
  ThreadPool pool(2);
  const auto backend = make_backend(setup, DeviceChoice::cpu, pool);
  const Truth truth(setup, *backend, pool);
  const auto run = [&](const Settings& settings) {
    RunContext context(setup.target, settings, *backend, pool);
    return sample(context);
  };
  EXPECT_NE(truth.fault_in(run({.sampler = Sampler::nuts, .classic = true})), "");
  Result nested = run({.sampler = Sampler::nested});
  EXPECT_EQ(truth.fault_in(nested), "");
  nested.modes[1].weight += 0.03;
  EXPECT_NE(truth.fault_in(nested).find("weight"), std::string::npos);
  nested.log_z += 0.05;
  EXPECT_NE(truth.fault_in(nested).find("ln Z"), std::string::npos);
}

}  // namespace
}  // namespace tercet
