#include <fmt/core.h>

#include <cmath>

#include "host/app/merge/pool_estimates.hpp"
#include "host/io/results/saved_table.hpp"
#include "tests/app/cli/program.hpp"

namespace tercet {
namespace {

class Merge : public Program {
 protected:
  nlohmann::json merged(const std::string& arguments, int status = 0) const {
    const Outcome outcome = tercet("merge --json " + arguments);
    EXPECT_EQ(outcome.status, status) << outcome.err << outcome.out;
    return outcome.json();
  }

  nlohmann::json save(const std::string& name, int seed, const std::string& arguments) const {
    return tercet(fmt::format("run {} --seed {} --out {} --json", arguments, seed, name)).json();
  }

  void expect_refused(const std::string& arguments, const std::string& message) const {
    const Outcome outcome = tercet("merge " + arguments);
    EXPECT_EQ(outcome.status, 2) << arguments;
    EXPECT_TRUE(contains(outcome.err, message));
  }

  double log_z_of_dead_points(const std::string& name) const {
    const SavedTable dead = read_saved_table(folder / name / "dead_points.csv");
    double z = 0;
    for (const double log_weight : dead.column("log_weight")) z += std::exp(log_weight);
    return std::log(z);
  }
};

void expect_log_z(const nlohmann::json& summary, double exact) {
  EXPECT_NEAR(summary["log_z"], exact, 4 * summary["log_z_err"].get<double>());
}

TEST_F(Merge, HardCasesKeepTheirEvidenceInAnyOrder) {
  setenv("TERCET_CACHE", (folder / "cache").c_str(), 1);
  write("cut.hpp", R"(#include <tercet/model.hpp>
TERCET_MODEL(Cut, m) {
  Real x = m.parameter("x", Uniform(-50, 50));
  Real y = m.parameter("y", Uniform(-50, 50));
  Real r2 = x * x + y * y;
  m.exclude_if(r2 > m.number("edge"));
  m.add(m.number("top") - r2 / 2);
})");
  write("excluded.json", R"({"edge": 25, "top": 0})");
  write("normal.json", R"({"edge": 1e9, "top": -1.8378770664093453})");
  for (const auto& [name, options, exact] :
       {std::tuple("excluded", "", -7.37247),
        {"normal", "--prior 'x=uniform(-10,10)' --prior 'y=uniform(-10,10)'", -5.99146}}) {
    double least_error = infinity();
    for (const int live : {100, 300, 600}) {
      const auto run =
          save(fmt::format("{}{}", name, live), live,
               fmt::format("cut.hpp --data {}.json --live-points {} {}", name, live, options));
      least_error = std::min<double>(least_error, run["log_z_err"]);
    }
    const auto all = merged(fmt::format("{0}100 {0}300 {0}600 --out {0}", name));
    expect_log_z(all, exact);
    EXPECT_LT(all["log_z_err"], least_error);
    EXPECT_EQ(all["modes"].size(), 1U);
    const auto& x = all["parameters"]["x"];
    EXPECT_NEAR(x["mean"], 0, 4 * x["mcse"].get<double>());
    EXPECT_NEAR(x["q95"], 1.64485, 4 * 2.11 * std::sqrt(2 / x["ess_bulk"].get<double>()));
    // The information is under 7, and the error of dead points is sqrt(information / live points).
    EXPECT_NEAR(log_z_of_dead_points(name), exact, 4 * std::sqrt(7.0 / 1000));
    EXPECT_EQ(merged(fmt::format("{0}600 {0}100 {0}300 --out again --overwrite", name)), all);
    EXPECT_EQ(read("again/draws.csv"), read(std::string(name) + "/draws.csv"));
  }
  expect_refused("normal100 excluded300", "different data");
}

TEST_F(Merge, ModesKeepTheirWeights) {
  const auto exact = summary("sinusoid --sampler grid");
  for (const int seed : {1, 2, 3})
    save(std::to_string(seed), seed, "sinusoid --sampler nested --ess 3000");
  ASSERT_EQ(merged("1 2 --out both")["merged"].size(), 2U);
  const auto all = merged("3 both");
  expect_log_z(all, exact["log_z"]);
  for (const int k : {0, 1, 2}) {
    const auto& mode = all["modes"][k];
    EXPECT_NEAR(mode["weight"], exact["modes"][k]["weight"], 4 * mode["weight_err"].get<double>());
  }
  EXPECT_NEAR(all["log_odds_signal"], exact["log_odds_signal"],
              4 * all["log_odds_signal_err"].get<double>());
  expect_refused("both 2", "both have the seed 2");
  EXPECT_EQ(tercet("bayes both 3").status, 0);
}

TEST_F(Merge, ChainsAreDiagnosedTogether) {
  save("a", 1, "lcdm --chains 4 --draws 600");
  save("b", 2, "lcdm --chains 2 --draws 1300");
  const auto all = merged("a b --out all");
  const auto diagnosed = tercet("diagnose all/draws.csv --json").json();
  EXPECT_EQ(diagnosed["chains"], 8);
  EXPECT_EQ(diagnosed["draws"], 600);
  EXPECT_EQ(diagnosed["parameters"], all["parameters"]);
  EXPECT_TRUE(all["log_z"].is_null());
  EXPECT_EQ(read_saved_table(folder / "all/sample_stats.csv").rows(), 4800U);
}

TEST_F(Merge, SoundRunsStaySoundAndLongChainsStayLong) {
  for (const int seed : {1, 2}) save(std::to_string(seed), seed, "lcdm --sampler nuts --ess 2000");
  EXPECT_EQ(merged("1 2")["verdict"], "ok");
  save("short", 3, "lcdm --chains 1 --draws 10");
  const Outcome outcome = tercet("merge 1 short --out all");
  EXPECT_TRUE(contains(outcome.out, "The chains of short are too short"));
  EXPECT_EQ(read("all/draws.csv"), read("1/draws.csv"));
}

TEST_F(Merge, ThinnedRunsKeepTheirPrecision) {
  const std::string model = "linear --response mu --data " TERCET_SOURCE_DIR
                            "/problems/supernovae/reference.csv --predictors z";
  for (const int seed : {1, 2, 3})
    save(std::to_string(seed), seed, model + " --sampler gibbs --draw-memory 0.01");
  ASSERT_GT(merged("1 2 --out both")["diagnostics"]["thinning"], 10);
  const auto slope = merged("both 3")["parameters"]["beta[z]"];
  EXPECT_GT(slope["ess_bulk"], 50000);
  EXPECT_NEAR(slope["mean"], summary(model)["parameters"]["beta[z]"]["mean"],
              4 * slope["mcse"].get<double>());
}

// Each falls short of the least ESS. With fewer or shorter runs, R-hat often passes 1.01 by chance.
TEST_F(Merge, ShortRunsAddUpToASoundOne) {
  for (int seed = 1; seed <= 16; ++seed)
    ASSERT_EQ(save(std::to_string(seed), seed, "lcdm --chains 1 --draws 400")["verdict"],
              "unreliable");
  EXPECT_EQ(merged("1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16")["verdict"], "ok");
}

TEST_F(Merge, RunsThatDisagreeAreUnreliable) {
  save("all", 1, "sinusoid");
  for (const int mode : {1, 2}) {
    const auto run = save(std::to_string(mode), 1 + mode,
                          fmt::format("sinusoid --start-from all --mode {} --ess 2000", mode));
    ASSERT_EQ(run["verdict"], "ok");
  }
  EXPECT_TRUE(contains(merged("1 2", 3)["reasons"].dump(), "disagree about f"));

  auto other = save("other", 4, "sinusoid");
  other["log_z"] = other["log_z"].get<double>() + 0.1;
  std::string text = read("other/summary.json");
  const std::size_t place = text.find("\"log_z\": ") + 9;
  write("other/summary.json",
        text.replace(place, text.find(',', place) - place, other["log_z"].dump()));
  EXPECT_TRUE(contains(merged("all other", 3)["reasons"].dump(), "disagree about ln Z"));
}

TEST_F(Merge, RefusesOtherPosteriorsAndDamage) {
  const std::string quick = " --sampler nuts --ess 500";
  save("a", 1, "lcdm" + quick);
  save("model", 2, "wcdm" + quick);
  save("prior", 3, "lcdm --prior 'Om=uniform(0,1)'" + quick);
  save("cut", 4, "lcdm" + quick);
  expect_refused("a a", "seed 1");
  expect_refused("a model", "different models");
  expect_refused("a prior", "different priors");
  expect_refused("a absent", "absent");
  expect_refused("a cut --out a --overwrite", "one of the runs");
  const std::string draws = read("cut/draws.csv");
  write("cut/draws.csv", draws.substr(0, draws.rfind('\n', draws.size() - 2) + 1));
  expect_refused("a cut", "whole chains");
}

TEST_F(Merge, OpensAResultOfFormat1) {
  save("new", 2, "sinusoid --sampler nested --ess 2000");
  expect_log_z(merged("new " TERCET_SOURCE_DIR "/tests/data/format-1"),
               summary("sinusoid --sampler grid")["log_z"]);
}

TEST(PoolEvidence, AveragesZAndNotItsLog) {
  std::vector<Constituent> parts(2);
  parts[0].log_z = {1000, 0.5};
  parts[1].log_z = {1000 + std::log(3), 0.5};
  const Estimate pooled = pool_evidence(parts).value();
  EXPECT_NEAR(pooled.value, 1000 + std::log(2), 1e-12);
  EXPECT_NEAR(pooled.error, 0.5 * std::hypot(1, 3) / 4, 1e-12);
}

}  // namespace
}  // namespace tercet
