#include "host/app/run/set_up.hpp"
#include "host/io/results/read_draws.hpp"
#include "host/io/results/run_directory.hpp"
#include "host/io/results/summary_json.hpp"
#include "problems/built_in_model.hpp"
#include "tests/app/cli/program.hpp"

namespace tercet {
namespace {

TEST_F(Program, ASavedRunIsNeverOverwrittenUnasked) {
  const auto first = summary("lcdm --out fit");
  EXPECT_EQ(nlohmann::json::parse(read("fit/summary.json")), first);
  const std::string draws = read("fit/draws.csv");
  const Outcome again = tercet("run wcdm --out fit");
  EXPECT_EQ(again.status, 2);
  EXPECT_TRUE(contains(again.err, "--overwrite"));
  EXPECT_EQ(tercet("run wcdm --out fit --overwrite --prior w=oops").status, 2);
  EXPECT_EQ(read("fit/draws.csv"), draws);

  summary("wcdm --out fit --overwrite");
  EXPECT_TRUE(read("fit/draws.csv").starts_with("chain,draw,Om,w\n0,0,"));
}

TEST_F(Program, DiagnoseRepeatsARunsOwnFigures) {
  const auto run = summary("wcdm --sampler nuts --ess 2000 --out fit");
  const Outcome outcome = tercet("diagnose fit/draws.csv --json");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_EQ(outcome.json()["parameters"], run["parameters"]);

  tercet("run sinusoid --classic --seed 1 --out stuck");
  EXPECT_EQ(tercet("diagnose stuck/draws.csv").status, 3);
}

TEST_F(Program, DrawsReloadBitForBit) {
  Draws draws(2, 3, 20000);
  Random random(1, Purpose::resample, 0, 0);
  for (double& value : draws.parameter(0))
    value = 2460000.123456 + 1e-5 * random.normal_pair().sine;
  for (double& value : draws.parameter(1)) value = -std::exp(100 * random.normal_pair().sine);
  ThreadPool pool(3);
  RunDirectory(folder, false)
      .save({}, {{draws_file_name, columns_of({"date", "wide"}, draws)}}, pool);
  const DrawTable table = read_draws(folder / "draws.csv");
  EXPECT_EQ(table.chains, 3);
  for (int i = 0; i < 2; ++i) EXPECT_TRUE(std::ranges::equal(table.values[i], draws.parameter(i)));
}

TEST_F(Program, BayesFactorsNeedEvidenceOnTheSameData) {
  summary("lcdm --out lcdm");
  summary("wcdm --sampler nested --out wcdm");
  const Outcome outcome = tercet("bayes lcdm wcdm --json");
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  const auto factor = outcome.json()["runs"][1];
  const double error = factor["log_bayes_factor_err"];
  EXPECT_NEAR(factor["log_bayes_factor"], 25.186548 - 24.345061, 4 * error);
  EXPECT_LT(error, 0.01);
  EXPECT_TRUE(contains(tercet("bayes lcdm wcdm").out, "2.3 to 1"));

  summary("sinusoid --out other");
  EXPECT_TRUE(contains(tercet("bayes lcdm other").err, "different data"));
  summary("lcdm --sampler nuts --out chains");
  EXPECT_TRUE(contains(tercet("bayes lcdm chains").err, "no evidence"));
  tercet("run lcdm --sampler nested --max-calls 1 --out cut");
  EXPECT_EQ(tercet("bayes lcdm cut").status, 3);
  write("cut/summary.json", read("lcdm/summary.json").substr(0, 300));
  EXPECT_EQ(tercet("bayes lcdm cut").status, 2);
}

TEST_F(Program, NutsStartsAndStaysInAChosenMode) {
  const auto mode = summary("sinusoid --out all")["modes"][1];
  const auto json = summary("sinusoid --start-from all --mode 2");
  EXPECT_EQ(json["sampler"], "nuts");
  for (const char* name : {"f", "a", "b"}) {
    const double error = std::hypot(json["parameters"][name]["mcse"].get<double>(),
                                    mode["center_err"][name].get<double>());
    EXPECT_NEAR(json["parameters"][name]["mean"], mode["center"][name], 4 * error) << name;
  }
  EXPECT_EQ(tercet("run sinusoid --start-from all --mode 99").status, 2);
  EXPECT_EQ(tercet("run lcdm --start-from all").status, 2);
  EXPECT_EQ(tercet("run sinusoid --start-from all --prior 'f=uniform(1,2)'").status, 2);
}

TEST_F(Program, ASummaryIsWrittenAsItWasRead) {
  summary("sinusoid --sampler nested --ess 1000 --out a");
  tercet("run sinusoid --sampler nested --max-calls 1 --seed 2 --out b");
  ASSERT_EQ(tercet("merge a b --out both").status, 3);
  for (const std::string name : {"a", "b", "both"})
    EXPECT_EQ(to_text(write_summary(load_run(folder / name))), read(name + "/summary.json"));
  EXPECT_EQ(load_run(folder / "b").verdict.findings.at(0).rule, Rule::call_limit);
}

TEST(Format1, SentencesBecomeFindings) {
  Json stored = load_summary(TERCET_SOURCE_DIR "/tests/data/format-1-header/run");
  stored["reasons"] = {"R-hat of a is 1.200, above 1.010: the chains disagree.",
                       "The tail ESS of a is 12, below 400.",
                       "R-hat of a is undefined: its chains are constant or too short."};
  const Findings findings = read_summary(stored, "run").verdict.findings;
  ASSERT_EQ(findings.size(), 3U);
  EXPECT_EQ(findings[0].rule, Rule::rhat);
  EXPECT_EQ(findings[1].rule, Rule::tail_ess);
  EXPECT_FALSE(is_about_length(findings[2].rule));
}

// Every later version must open this folder as it is.
TEST(Format1, OpensWhole) {
  const std::filesystem::path folder = TERCET_SOURCE_DIR "/tests/data/format-1";
  const RunRecord saved = load_run(folder);
  EXPECT_EQ(saved.data.hash, set_up({"sinusoid"}).data_hash);
  EXPECT_EQ(saved.names, (std::vector<std::string>{"f", "a", "b"}));
  EXPECT_EQ(saved.log_z.value, -71.83032182788972);
  EXPECT_EQ(saved.modes.at(1).center[0], 1.6190448246333897);
  EXPECT_EQ(read_draws(folder / "draws.csv").names, saved.names);
}

}  // namespace
}  // namespace tercet
