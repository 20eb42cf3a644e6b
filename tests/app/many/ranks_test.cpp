// With real ranks, all on this machine.
#include "tests/app/many/light_curves.hpp"

namespace tercet {
namespace {

namespace fs = std::filesystem;

class Launched : public Program {
 protected:
  Outcome shell(const std::string& command) const {
    const int status = std::system(
        fmt::format("cd '{}' && {} >.out 2>.err </dev/null", folder.string(), command).c_str());
    return {WEXITSTATUS(status), read(".out"), read(".err")};
  }
};

TEST_F(Launched, ABuildWithoutMpiRefusesToRepeatTheJob) {
  fs::copy(TERCET_PROGRAM, folder / "alone");
  const Outcome outcome = shell("OMPI_COMM_WORLD_SIZE=2 ./alone run lcdm");
  EXPECT_EQ(outcome.status, 2);
  EXPECT_TRUE(contains(outcome.err, "this build has no MPI"));
  EXPECT_EQ(shell("TERCET_MPI=off PMI_SIZE=2 ./alone run lcdm").status, 0);
}

class OnRanks : public Launched {
 protected:
  void SetUp() override {
    if (mpirun_.empty()) GTEST_SKIP() << "this build has no MPI";
    Launched::SetUp();
  }

  // Open MPI is told to allow root and spare ranks, and to keep to shared memory and loopback.
  Outcome on(int ranks, const std::string& arguments) const {
    return shell(
        fmt::format("OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 "
                    "OMPI_MCA_rmaps_base_oversubscribe=1 OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader "
                    "OMPI_MCA_oob_tcp_if_include=lo '{}' -n {} '{}' {}",
                    mpirun_, ranks, TERCET_PROGRAM, arguments));
  }

 private:
#ifdef TERCET_MPIRUN
  std::string mpirun_ = TERCET_MPIRUN;
#else
  std::string mpirun_;
#endif
};

TEST_F(OnRanks, DataSetsGiveTheTableOfOneProcess) {
  write("all.csv", survey_table(150) + "s7,5,nan,1\n");
  ASSERT_EQ(tercet(fit_survey + " --seed 1 --ess 500 --out one").status, 3);
  const Outcome outcome = on(3, fit_survey + " --seed 1 --ess 500 --out three");
  EXPECT_EQ(outcome.status, 3) << outcome.err;
  EXPECT_EQ(outcome.out.find("149 ok"), outcome.out.rfind("149 ok"));
  EXPECT_EQ(read("three/results.csv"), read("one/results.csv"));
}

TEST_F(OnRanks, ChainsAreDividedAndResumeOnAnyNumber) {
  const Outcome outcome = on(4, "run lcdm --chains 6 --draws 3000 --out fit --json");
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  const auto exact = summary("lcdm")["parameters"]["Om"];
  const auto om = outcome.json()["parameters"]["Om"];
  EXPECT_NEAR(om["mean"], exact["mean"], 4 * om["mcse"].get<double>());
  EXPECT_EQ(tercet("diagnose fit/draws.csv --json").json()["chains"], 6);

  // As if one rank had been killed before its first checkpoint.
  const std::string draws = read("fit/draws.csv");
  for (const char* lost : {"ranks/2", "draws.csv", "summary.json"})
    fs::remove_all(folder / "fit" / lost);
  EXPECT_EQ(tercet("resume fit").status, 0);
  EXPECT_EQ(read("fit/draws.csv"), draws);
  EXPECT_EQ(on(2, "resume fit --draws 4000").status, 0);
  EXPECT_EQ(tercet("diagnose fit/draws.csv --json").json()["draws"], 4000);
}

// The ranks' chains differ in length, and cutting them to one loses draws.
TEST_F(OnRanks, ChainsReachTheGoalTogether) {
  int unreliable = 0;
  for (int seed = 1; seed <= 4; ++seed) {
    const std::string run = fmt::format("run wcdm --chains 4 --ess 5000 --json --seed {}", seed);
    const auto all = on(2, run).json();
    // Two chains sometimes miss part of the tail in w. The run is then flagged, and not extended.
    const bool is_ok = all["verdict"] == "ok";
    EXPECT_LE(unreliable += is_ok ? 0 : 1, 2);
    for (const auto& parameter : all["parameters"])
      EXPECT_TRUE(!is_ok || parameter["ess_bulk"] >= 5000) << seed;
    if (seed < 4) continue;
    EXPECT_EQ(on(2, run + " --out fit").json()["parameters"], all["parameters"]);
    EXPECT_EQ(tercet("resume fit --json").json()["parameters"], all["parameters"]);
  }
}

TEST_F(OnRanks, AGpuHandsOverAllItsDraws) {
  for (const char* sampler : {"nuts", "hmc", "ensemble", "nested"}) {
    const std::string run = fmt::format(
        "run lcdm --device simulated --sampler {} --ess 20000 --seed 1 --json", sampler);
    const auto all = on(2, run).json();
    EXPECT_GE(all["parameters"]["Om"]["ess_bulk"], 20000) << sampler;
    EXPECT_EQ(on(2, run + " --out " + sampler).json()["parameters"], all["parameters"]) << sampler;
  }
}

TEST_F(OnRanks, NestedRunsReachTheGoalTogether) {
  const Outcome outcome = on(2, "run sinusoid --sampler nested --seed 1 --log-z-err 0.004 --json");
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  const auto all = outcome.json();
  EXPECT_EQ(all["merged"].size(), 2U);
  EXPECT_EQ(all["seed"], 1);
  EXPECT_LE(all["log_z_err"], 0.004);
  EXPECT_GE(all["parameters"]["f"]["ess_bulk"], 20000);
  EXPECT_NEAR(all["log_z"], summary("sinusoid")["log_z"], 4 * all["log_z_err"].get<double>());
}

TEST_F(OnRanks, AnExactAnswerStaysExact) {
  write("all.csv", "t,y,y_err\n" + light_curve(1).rows);
  const std::string model = "linear --data all.csv --predictors t";
  const Outcome outcome = on(2, "run " + model + " --out fit");
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_FALSE(contains(outcome.out, "signal"));
  const auto both = nlohmann::json::parse(read("fit/summary.json"))["parameters"]["sigma"];
  const auto one = summary(model)["parameters"]["sigma"];
  for (const char* figure : {"mean", "sd", "q05", "q95"})
    EXPECT_NEAR(both[figure], one[figure], 1e-12) << figure;
}

TEST_F(OnRanks, ARefusedCommandLeavesTheFolderAsItWas) {
  EXPECT_EQ(on(2, "run lcdm --walkers 7 --out fit").status, 2);
  const std::string run = "run lcdm --sampler nuts --ess 1000 --out fit";
  ASSERT_EQ(on(2, run).status, 0);
  const std::string draws = read("fit/draws.csv");
  EXPECT_TRUE(contains(tercet(run + " --resume --max-depth 5").err, "--max-depth changed"));
  EXPECT_EQ(tercet("resume fit").status, 0);
  EXPECT_EQ(read("fit/draws.csv"), draws);
}

TEST_F(OnRanks, AFaultEndsAllRanksWithOneMessage) {
  const Outcome outcome = on(2, "run lcdm --data absent.csv");
  EXPECT_EQ(outcome.status, 2);
  EXPECT_TRUE(contains(outcome.err, "Cannot open absent.csv"));
  EXPECT_EQ(outcome.err.find("Cannot open"), outcome.err.rfind("Cannot open"));
  EXPECT_TRUE(
      contains(on(1, "run lcdm : -n 1 '" TERCET_PROGRAM "' run wcdm").err, "different options"));
}

}  // namespace
}  // namespace tercet
