#include "tests/models/headers.hpp"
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

}  // namespace
}  // namespace tercet
