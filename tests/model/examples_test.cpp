#include "cuda/cuda_backend.hpp"
#include "host/run/run.hpp"
#include "tests/model/headers.hpp"
#include "tests/samplers/harness.hpp"

namespace tercet {
namespace {

class PublishedExamples : public Headers {
 protected:
  void SetUp() override {
    if (!std::filesystem::exists(TERCET_SHARED_DATA))
      GTEST_SKIP() << "no data in " TERCET_SHARED_DATA;
    Headers::SetUp();
    std::filesystem::create_directory_symlink(std::filesystem::absolute(TERCET_SHARED_DATA),
                                              folder / "data");
  }

  // The reference has 10,000 nearly independent draws, so its errors are the run's own, rescaled.
  void expect_reference(const std::string& model, const std::string& posterior) const {
    const auto reference = nlohmann::json::parse(
        read("data/posteriordb/" + model + "-" + posterior + ".reference.json"));
    const std::string run =
        "examples/" + model + ".hpp --data data/posteriordb/" + model + ".json --sampler ";
    for (const char* sampler : {"nuts", "auto"}) {
      const auto json = summary(run + sampler);
      for (const auto& exact : reference["parameters"].items()) {
        const double sd = exact.value()["sd"];
        expect_mean(json, exact.key(), exact.value()["mean"], sd / 100);
        const auto& found = json["parameters"][exact.key()];
        const double error =
            found["mcse_sd"].get<double>() * std::sqrt(1 + found["ess_bulk"].get<double>() / 10000);
        EXPECT_NEAR(found["sd"], sd, allowed_errors * error) << exact.key() << sampler;
      }
    }
  }
};

TEST_F(PublishedExamples, EightSchools) {
  expect_reference("eight_schools", "eight_schools_noncentered");
}
TEST_F(PublishedExamples, KidIq) { expect_reference("kidiq", "kidscore_momiq"); }
TEST_F(PublishedExamples, Garch) { expect_reference("garch", "garch11"); }

TEST_F(PublishedExamples, TheKeplerianFitFindsThePlanetOfHd164922) {
  const auto period = summary(
      "examples/keplerian.hpp --data data/time-series/164922_fixed.txt --columns "
      "t=time,rv=mnvel,rv_err=errvel "
      "--live-points 600 --ess 2000")["parameters"]["period"];
  EXPECT_NEAR(period["mean"], 1207, 3 * period["sd"].get<double>());
  EXPECT_LT(period["sd"], 10);
}

TEST_F(Headers, TheExtendedSupernovaModelReducesToWcdm) {
  const auto json = summary("examples/supernovae_w0wa.hpp --data " TERCET_SOURCE_DIR
                            "/problems/supernovae/reference.csv "
                            "--prior 'Om=uniform(0.05,0.6)' --prior 'w0=uniform(-2.5,-0.3)' "
                            "--prior wa=0 --prior Ok=0 --prior H0=70 --out own");
  expect_mean(json, "w0", -1.0814263);
  summary("wcdm --out built_in");
  const auto factor = tercet("bayes built_in own --json").json()["runs"][1];
  EXPECT_NEAR(factor["log_bayes_factor"], 0,
              allowed_errors * factor["log_bayes_factor_err"].get<double>());
}

TEST_F(Headers, AUsersPeriodSearchIsScannedLikeTheBuiltInOne) {
  const auto own = summary(
      "examples/trend_and_wave.hpp --prior offset=0 --prior slope=0 --data " TERCET_SOURCE_DIR
      "/problems/sinusoid/reference.csv");
  const auto built_in = summary("sinusoid");
  EXPECT_EQ(own["sampler"], "grid");
  EXPECT_NEAR(own["log_z"], built_in["log_z"], 1e-4);
  EXPECT_NEAR(own["modes"][1]["weight"], built_in["modes"][1]["weight"], 1e-4);
}

TEST_F(Headers, CoefficientsMustMatchTheirTerms) {
  write_model("m.hpp", R"(m.coefficient("a", Normal(0, 1));
    m.observe_linear(m.column("y"), [&](int) { return Terms(1, 1, 2); });)");
  EXPECT_TRUE(contains(tercet("run m.hpp --data examples/line.csv").err,
                       "m.hpp:4: observe_linear() needs one term"));
}

// Every example, on small data that suit them all.
class EveryExample : public Headers, public testing::WithParamInterface<std::string> {
 protected:
  tercet::Setup load() const {
    nlohmann::json data = {{"J", 300}, {"sigma1", 1}, {"precision", {{2, 1}, {1, 2}}}};
    for (int k = 0; k < 300; ++k) {
      for (const char* name :
           {"x", "y_err", "sigma", "kid_score", "mom_iq", "z", "mu_err", "t", "rv", "rv_err"})
        data[name].push_back(1 + std::sin(k * k) / 2);
      data["mu"].push_back(44);
      data["y"].push_back(k % 3 == 0);
      data["tel"].push_back(k % 2);
      data["X"].push_back(
          {1, std::sin(k), std::cos(k), std::sin(2 * k), std::cos(2 * k), std::sin(3 * k)});
    }
    write("data.json", data.dump());
    return set_up({.model = TERCET_SOURCE_DIR "/examples/" + GetParam() + ".hpp",
                   .data_file = folder / "data.json"});
  }
};

std::vector<std::string> example_names() {
  std::vector<std::string> names;
  for (const auto& file : std::filesystem::directory_iterator(TERCET_SOURCE_DIR "/examples")) {
    if (file.path().extension() == ".hpp" && file.path().stem() != "kepler_solver")
      names.push_back(file.path().stem());
  }
  std::ranges::sort(names);
  return names;
}

INSTANTIATE_TEST_SUITE_P(, EveryExample, testing::ValuesIn(example_names()),
                         [](const auto& each) { return each.param; });

TEST_P(EveryExample, RunsInLanesAndCompilesForTheGpu) {
  const auto setup = load();
  EXPECT_EQ(setup.user_model->fitness(), Fitness::lanes);
  ThreadPool pool(1);
  EXPECT_NO_THROW(make_backend(setup, DeviceChoice::cpu, pool));  // It checks the gradient.
  if (!find_cuda_devices().compiled) GTEST_SKIP() << "this build has no NVRTC";
  // One job with the gradient and one without; and for the simplest example, every job.
  const std::size_t nuts = AnyJob(NutsJob{}).index();
  for (std::size_t job = 0; job < std::variant_size_v<AnyJob>; ++job) {
    if (job != nuts && job != AnyJob(WalkJob{}).index() && GetParam() != "correlated_normal")
      continue;
    EXPECT_FALSE(setup.user_model->gpu_code(job, 90).empty());
  }
}

class ExamplesOnTheGpu : public EveryExample {};
// The first has a thread for each chain, and the second a warp.
const auto on_cuda = [](const auto& /*each*/) { return "cuda"; };
INSTANTIATE_TEST_SUITE_P(Threads, ExamplesOnTheGpu, testing::Values("correlated_normal"), on_cuda);
INSTANTIATE_TEST_SUITE_P(Warps, ExamplesOnTheGpu, testing::Values("logistic"), on_cuda);

TEST_P(ExamplesOnTheGpu, AgreeWithTheCpu) {
  if (find_cuda_devices().devices.empty()) {
    ASSERT_EQ(std::getenv("TERCET_REQUIRE_GPU"), nullptr);
    GTEST_SKIP() << find_cuda_devices().why_none;
  }
  const auto setup = load();
  ThreadPool pool(2);
  const auto run = [&](DeviceChoice device, double ess) {
    return run_model(setup, {.sampler = Sampler::nuts, .ess = ess},
                     *make_backend(setup, device, pool), pool)
        .result;
  };
  const Marginal precise = run(DeviceChoice::cpu, 1e6).marginals[0];
  EXPECT_TRUE(is_ok_and_matches(run(DeviceChoice::cuda, 1e4),
                                {.moments = {{0, precise.mean, precise.sd}}}));
}

}  // namespace
}  // namespace tercet
