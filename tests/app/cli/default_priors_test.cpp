// Users' data that the built-in models' default priors do not suit.
#include <fmt/core.h>

#include <cmath>
#include <functional>
#include <numbers>
#include <random>

#include "tests/app/cli/program.hpp"

namespace tercet {
namespace {

class DefaultPriors : public Program {
 protected:
  static std::string input(const std::string& name) {
    return "sinusoid --data " TERCET_SOURCE_DIR "/tests/data/inputs/" + name;
  }

  static auto wave(double frequency) {
    return [=](double t) { return std::sin(2 * std::numbers::pi * frequency * t); };
  }

  struct Nights {
    int rows = 60;
    double gap = 1;
    double scatter = 0.05;  // Of the times.
    double noise = 0.1;
    bool has_errors = true;
  };

  void write_curve(const Nights& nights, const std::function<double(double)>& curve) {
    std::string text = nights.has_errors ? "t,y,y_err\n" : "t,y\n";
    for (int k = 0; k < nights.rows; ++k) {
      const double t = k * nights.gap + nights.scatter * normal_(engine_);
      text += fmt::format("{},{}", t, curve(t) + nights.noise * normal_(engine_));
      text += nights.has_errors ? fmt::format(",{}\n", nights.noise) : "\n";
    }
    write("curve.csv", text);
  }

  void write_supernovae(double om, double h0, double farthest, double offset = 0) {
    std::string text = "z,mu,mu_err\n";
    double integral = 0;
    const double step = farthest / 100;
    for (int k = 1; k <= 100; ++k) {
      integral += step / std::sqrt(om * std::pow(1 + (k - 0.5) * step, 3) + 1 - om);
      const double mu = 25 + 5 * std::log10((1 + k * step) * 299792.458 / h0 * integral);
      text += fmt::format("{},{},0.15\n", k * step, mu + offset + 0.15 * normal_(engine_));
    }
    write("sn.csv", text);
  }

  // The reasons and the advice.
  std::string complaints(const std::string& arguments) const {
    const Outcome outcome = tercet(arguments + " --json");
    EXPECT_EQ(outcome.status, 3) << outcome.err << outcome.out;
    return outcome.json()["reasons"].dump() + outcome.json()["advice"].dump();
  }

 private:
  std::mt19937_64 engine_{1};
  std::normal_distribution<> normal_;
};

TEST_F(DefaultPriors, AnotherDistanceScaleDoesNotPassForDarkEnergy) {
  write_supernovae(0.3, 70, 1.5);
  summary("wcdm --data sn.csv");
  write_supernovae(0.3, 80, 1.5);
  EXPECT_TRUE(contains(complaints("run wcdm --data sn.csv --seed 1"), "from that scale"));
}

TEST_F(DefaultPriors, APeriodAboveTheUsualRangeIsFound) {
  EXPECT_NEAR(summary(input("short-period.csv"))["period"], 0.039526, 1e-6);
  EXPECT_NEAR(summary(input("decimal-years.csv"))["period"], 0.001690, 1e-6);
  write_curve({.has_errors = false}, wave(210.3));
  EXPECT_NEAR(summary("sinusoid --data curve.csv")["period"], 1 / 210.3, 1e-7);
}

TEST_F(DefaultPriors, AGivenRangeIsSearchedAsItIs) {
  const auto json = summary(input("short-period.csv") + " --prior 'f=uniform(20,24)'");
  EXPECT_NEAR(json["period"], 0.042919, 2e-6);
}

TEST_F(DefaultPriors, NoiseKeepsTheUsualRange) {
  write_curve({.has_errors = false}, wave(0));
  EXPECT_TRUE(contains(summary("sinusoid --data curve.csv")["priors"]["f"], " 24)"));
}

// Its mean lies within an sd of the lower edge, and so says nothing of that edge.
TEST_F(DefaultPriors, ALowPeakWithFarAliasesIsNotCrushed) {
  write_curve({.rows = 40, .scatter = 0.01, .noise = 0.2}, wave(0.2));
  const auto json = summary("sinusoid --data curve.csv");
  EXPECT_GT(json["modes"].size(), 1U);
}

TEST_F(DefaultPriors, APeakTooFarToScanIsAFinding) {
  write_curve({.rows = 30, .gap = 50, .noise = 0.02}, wave(400.3));
  const std::string text = complaints("run sinusoid --seed 1 --data curve.csv");
  EXPECT_TRUE(contains(text, "above the default range of f"));
  const std::string advised = text.substr(text.find("uniform(") + 8);
  EXPECT_LT(std::stod(advised), 400.3);
  EXPECT_GT(std::stod(advised.substr(advised.find(',') + 1)), 400.3);
}

TEST_F(DefaultPriors, TheAliasOfATrendIsAFinding) {
  write_curve({.scatter = 0.003, .noise = 0.01}, [](double t) { return t / 30; });
  EXPECT_TRUE(contains(complaints("run sinusoid --seed 1 --data curve.csv"), "below the default"));
}

// An earlier version began it, on the usual range.
TEST_F(DefaultPriors, ACheckpointOfTooNarrowASearchResumesToThePeriod) {
  std::filesystem::copy(TERCET_SOURCE_DIR "/tests/data/narrow-search", folder / "old",
                        std::filesystem::copy_options::recursive);
  const auto json = summary(input("short-period.csv") + " --out old --resume");
  EXPECT_NEAR(json["period"], 0.039526, 1e-6);
  EXPECT_TRUE(contains(json["notes"].dump(), "began again"));
}

TEST_F(DefaultPriors, HarmonicsAreAdvisedOnlyForACurveThatHasThem) {
  write_curve({}, [](double t) { return wave(0.31)(t) + 0.3 * wave(0.62)(t); });
  EXPECT_TRUE(contains(summary("sinusoid --data curve.csv")["notes"].dump(), "--harmonics 2"));
  write_curve({}, wave(0.31));
  EXPECT_FALSE(contains(summary("sinusoid --data curve.csv")["notes"].dump(), "--harmonics"));
}

TEST_F(DefaultPriors, WithoutErrorsTheJitterIsTheScatter) {
  write_curve({.has_errors = false}, wave(0.31));
  for (const std::string sampler : {"grid", "nested", "ensemble", "nuts", "hmc"}) {
    const auto json =
        summary("sinusoid --data curve.csv --prior 'f=uniform(0.305,0.315)' --ess 1000 --sampler " +
                sampler);
    EXPECT_NEAR(json["parameters"]["jitter"]["mean"], 0.1, 4 * 0.1 / std::sqrt(120)) << sampler;
    EXPECT_TRUE(json["best_fit"]["chi2"].is_null());
  }
  // A grid whose ceilings grow towards no jitter takes 30 times as many.
  EXPECT_LT(summary("sinusoid --data curve.csv")["likelihood_calls"], 2e6);
  const Outcome refused = tercet("run sinusoid --data curve.csv --prior jitter=0");
  EXPECT_EQ(refused.status, 2);
  EXPECT_TRUE(contains(refused.err, "cannot be 0"));
}

TEST_F(DefaultPriors, ALongSearchEndsNearItsTimeLimit) {
  write_curve({.rows = 50'000, .gap = 0.02}, wave(0.31));
  const Outcome outcome =
      tercet("run sinusoid --data curve.csv --harmonics 6 --max-seconds 0.3 --json");
  EXPECT_EQ(outcome.status, 3);
  // Unlike seconds, calls do not grow on a busy machine. One core makes 20,000 a second.
  EXPECT_LT(outcome.json()["likelihood_calls"], 6000 + 20'000 * outcome.json().value("threads", 1));
}

TEST_F(DefaultPriors, ACrushedPosteriorIsUnreliableAloneAndMerged) {
  write_supernovae(0.3, 100, 1);
  const std::string reason = "H0 is crushed against the upper edge of its default prior, 55 to 85";
  EXPECT_TRUE(contains(complaints("run lcdm --data sn.csv --seed 1 --out a"), reason));
  EXPECT_TRUE(contains(complaints("run lcdm --data sn.csv --seed 2 --out b"), reason));
  EXPECT_TRUE(contains(complaints("merge a b"), reason));
  EXPECT_TRUE(contains(complaints("resume a"), reason));
  // Too short to pass alone.
  EXPECT_TRUE(contains(
      complaints("run lcdm --data sn.csv --seed 1 --sampler nuts --chains 2 --draws 150"), reason));
  summary("lcdm --data sn.csv --prior 'H0=uniform(55,85)' --prior 'Om=uniform(0.05,0.6)'");
}

TEST_F(DefaultPriors, ABroadPosteriorThatItsPriorCutsIsSound) {
  write_supernovae(0.6, 70, 0.15);
  EXPECT_GT(summary("lcdm --data sn.csv")["parameters"]["Om"]["q95"], 0.5);
}

TEST_F(DefaultPriors, ApparentMagnitudesGetTheOptionsThatFitThem) {
  write_supernovae(0.3, 70, 1, -19.2);
  EXPECT_TRUE(contains(complaints("run lcdm --data sn.csv"), "'M=uniform(-21,-17)'"));
}

TEST_F(DefaultPriors, BinnedPantheonNeedsAFreeOffset) {
  const std::string file = TERCET_SHARED_DATA "/supernovae/lcparam_DS17f.txt";
  if (!std::filesystem::exists(file)) GTEST_SKIP() << "no data in " TERCET_SHARED_DATA;
  EXPECT_TRUE(contains(complaints("run lcdm --data " + file), "'M=uniform(-21,-17)'"));
}

}  // namespace
}  // namespace tercet
