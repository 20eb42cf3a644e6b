#include <cmath>

#include "tests/app/cli/program.hpp"

namespace tercet {
namespace {

TEST_F(Program, TheSummaryHasItsKeysForEverySampler) {
  for (const std::string sampler : {"nuts", "ensemble", "nested", "grid"}) {
    const auto json = summary("lcdm --sampler " + sampler);
    for (const char* key : {"/format",
                            "/model",
                            "/device",
                            "/seed",
                            "/reasons",
                            "/log_z",
                            "/log_z_err",
                            "/modes/0/weight_err",
                            "/modes/0/center/Om",
                            "/modes/0/sd/H0",
                            "/likelihood_calls",
                            "/gradient_calls",
                            "/seconds/total",
                            "/seconds/compile",
                            "/seconds/sampling",
                            "/parameters/Om/mcse",
                            "/parameters/Om/q05",
                            "/parameters/H0/ess_tail",
                            "/parameters/H0/rhat",
                            "/best_fit/chi2_per_dof"}) {
      EXPECT_TRUE(json.contains(nlohmann::json::json_pointer(key))) << sampler << key;
    }
    EXPECT_EQ(json["sampler"], sampler);
    EXPECT_EQ(json["verdict"], "ok");
    EXPECT_EQ(json["log_z"].is_null(), sampler == "nuts" || sampler == "ensemble");
    EXPECT_EQ(2 * json["gradient_calls"].get<double>() > json["likelihood_calls"],
              sampler == "nuts");
    EXPECT_EQ(json["priors"]["Om"], "uniform(0.05, 0.6)");
  }
}

TEST_F(Program, TheReadableSummaryShowsPriorsModesAndVerdict) {
  const Outcome outcome = tercet("run sinusoid");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_EQ(outcome.err, "");
  for (const char* part : {"f ~ uniform(0.05, 3)", "█", "0.8897", "ln Z = -71.8224",
                           "Chose the grid", "Verdict: ok"}) {
    EXPECT_TRUE(contains(outcome.out, part));
  }
}

TEST_F(Program, AnUnreliableRunExitsWithThreeAndSaysWhatToDo) {
  const Outcome outcome = tercet("run sinusoid --sampler nuts --classic --seed 1");
  EXPECT_EQ(outcome.status, 3);
  for (const char* part :
       {"4 chains of 1000 warm-up + 2000 draws", "Verdict: unreliable", "R-hat of", "Next: "}) {
    EXPECT_TRUE(contains(outcome.out, part));
  }
}

TEST_F(Program, ASamplersOwnOptionsChooseItAndTakeEffect) {
  EXPECT_TRUE(
      contains(summary("lcdm --chains 6 --warmup 300 --draws 2000 --metric dense")["method"],
               "6 chains of 300 warm-up + 2000 draws, dense metric"));
  EXPECT_TRUE(contains(summary("lcdm --walkers 20 --chains 3 --warmup 500 --draws 3000")["method"],
                       "3 x 20 walkers, 500 warm-up + 3000 steps"));
  EXPECT_TRUE(contains(summary("lcdm --live-points 300")["method"], "300 live points"));
}

TEST_F(Program, AFreeOffsetLeavesH0Unconstrained) {
  const auto json = summary("lcdm --prior 'M=uniform(-2,2)'");
  EXPECT_EQ(json["unconstrained"], nlohmann::json({"H0"}));
}

TEST_F(Program, ABadModelIsSoundlySampledAndCalledAPoorFit) {
  const auto json = summary("lcdm --prior H0=50");
  EXPECT_GT(json["best_fit"]["chi2_per_dof"], 3);
  EXPECT_EQ(json["best_fit"]["dof"], 39);
  EXPECT_EQ(json["at_prior_edge"], nlohmann::json({"Om"}));
  EXPECT_TRUE(contains(json["notes"].dump(), "fits poorly"));
}

// One error that all rows share is the same as a normal prior on the offset.
TEST_F(Program, CovariancesAndSelectionsGiveTheirExactEquivalents) {
  write("all.csv", "z,mu,mu_err\n0.1,38.3,0.1\n0.005,30,0.3\n0.5,42.3,0.2\n1.0,44.1,0.1\n");
  write("kept.csv", "z,mu,mu_err\n0.1,38.3,0.1\n0.5,42.3,0.2\n1.0,44.1,0.1\n");
  write("bare.csv", "z,mu\n0.1,38.3\n0.5,42.3\n1.0,44.1\n");
  write("shared.txt", "4\n.04 0 .04 .04\n0 9 0 0\n.04 0 .04 .04\n.04 0 .04 .04\n");
  write("total.txt", ".05 .04 .04\n.04 .08 .04\n.04 .04 .05\n");
  const auto offset = summary("lcdm --data kept.csv --prior 'M=normal(0,0.2)'");
  for (const char* arguments :
       {"--data all.csv --where 'z>0.01' --systematics shared.txt",
        "--data kept.csv --covariance total.txt", "--data bare.csv --covariance total.txt"}) {
    const auto json = summary(std::string("lcdm ") + arguments);
    EXPECT_NEAR(json["log_z"], offset["log_z"], 1e-4) << arguments;
    EXPECT_NEAR(json["parameters"]["Om"]["mean"], offset["parameters"]["Om"]["mean"], 1e-5)
        << arguments;
    EXPECT_EQ(json["data"]["hash"], offset["data"]["hash"]);
  }
}

TEST_F(Program, HarmonicsAndJulianDatesAreFitted) {
  std::ostringstream table;
  table.precision(17);
  table << "JD,mag,err\n";
  for (int k = 0; k < 80; ++k) {
    const double t = k == 0 ? -20 : k == 1 ? 20 : 20 * std::sin(k * k);
    const double phase = 2 * M_PI * 0.731 * t;
    table << 2460000 + t << ',' << 15 + 0.5 * std::sin(phase) + 0.2 * std::cos(2 * phase)
          << ",0.02\n";
  }
  write("star.csv", table.str());
  const auto json = summary("sinusoid --data star.csv --harmonics 2");
  EXPECT_EQ(json["constants"]["t0"], 2460000);
  for (const auto& [name, value] :
       {std::pair("f", 0.731), {"a", 0.5}, {"b", 0}, {"a2", 0}, {"b2", 0.2}, {"offset", 15}}) {
    const auto& parameter = json["parameters"][name];
    EXPECT_NEAR(parameter["mean"], value, 0.1 * parameter["sd"].get<double>()) << name;
  }
  EXPECT_GT(json["log_odds_signal"], 100);
}

TEST_F(Program, TheGridHeedsALimitWhileItDraws) {
  const Outcome outcome = tercet("run lcdm --ess 1e7 --max-calls 100000");
  EXPECT_EQ(outcome.status, 3);
  EXPECT_TRUE(contains(outcome.out, "limit of 100000 calls"));
}

TEST_F(Program, CompareScoresClassicBesideDefault) {
  const Outcome outcome = tercet("compare sinusoid --seeds 3 --json");
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  const auto samplers = outcome.json()["models"]["sinusoid"]["samplers"];
  EXPECT_EQ(samplers["nuts"]["classic"]["ok_runs"], 0);
  EXPECT_GT(samplers["ensemble"]["classic"]["mode_weight_error"], 0.2);
  EXPECT_EQ(samplers["nested"]["default"]["ok_runs"], 3);
  EXPECT_LT(samplers["nested"]["default"]["mode_weight_error"], 0.01);
  EXPECT_TRUE(contains(tercet("compare lcdm --seeds 1").out, "exact ln Z = 24.3451"));
}

TEST_F(Program, BenchCoversEveryPathAndBatchSize) {
  const auto json = tercet("bench lcdm --max-batch 100 --json").json()["lcdm"];
  EXPECT_EQ(json["batch_sizes"], nlohmann::json({1, 10, 100}));
  for (const char* quantity : {"likelihood", "gradient"}) {
    for (const char* path : {"scalar", "simd", "threads"})
      EXPECT_GT(json[quantity][path]["per_second"][2], 0);
  }
}

}  // namespace
}  // namespace tercet
