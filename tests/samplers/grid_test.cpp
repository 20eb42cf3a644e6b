#include "host/app/run/set_up.hpp"
#include "host/base/input_error.hpp"
#include "host/inference/run.hpp"
#include "problems/built_in_model.hpp"
#include "tests/samplers/harness.hpp"

namespace tercet {
namespace {

// 60 points over 100 days of a sinusoid with f = 1.2345, a = 3 and b = 0, without noise.
Data clean_sinusoid(double error, bool reference_priors) {
  Data data = {{}, reference_priors};
  Random random(1, Purpose::resample, 0, 0);
  for (int k = 0; k < 60; ++k) {
    const double t = 100 * random.uniform();
    data.columns["t"].push_back(t);
    data.columns["y"].push_back(3 * std::sin(two_pi * 1.2345 * t));
    data.columns["y_err"].push_back(error);
  }
  return data;
}

tercet::Run run(const std::vector<std::string>& priors, const Data& data,
                const Settings& settings) {
  const Setup setup = set_up({.model = "sinusoid", .priors = priors}, data);
  ThreadPool pool(2);
  return run_model(setup, settings, *make_backend(setup, DeviceChoice::cpu, pool), pool);
}

// Such a posterior is normal, so its evidence goes as the errors to the power 3 - 60.
TEST(Grid, RefinesAroundAPeakFarNarrowerThanItsCells) {
  const Result wide = run({}, clean_sinusoid(1e-2, true), {.sampler = Sampler::grid}).result;
  const Result narrow = run({}, clean_sinusoid(1e-4, true), {.sampler = Sampler::grid}).result;
  ASSERT_LT(narrow.marginals[0].sd, 1e-3 * 2.95 / 40000);
  const Exact exact = {
      wide.log_z + 57 * std::log(100), {{0, 1.2345, wide.marginals[0].sd / 100}}, {1}};
  EXPECT_TRUE(is_ok_and_matches(narrow, exact));
}

TEST(Grid, StaysHonestWhereRoundingSpoilsTheIntegral) {
  const Result wide = run({}, clean_sinusoid(1e-2, true), {.sampler = Sampler::grid}).result;
  const Result narrow = run({}, clean_sinusoid(1e-7, true), {}).result;
  const Exact exact = {
      wide.log_z + 57 * std::log(1e5), {{0, 1.2345, wide.marginals[0].sd / 1e5}}, {1}};
  EXPECT_TRUE(is_ok_and_matches(narrow, exact));
}

TEST(Grid, RefusesAPriorThatCutsAnAmplitudeAndAutoGoesOn) {
  const Data data = clean_sinusoid(0.01, true);
  EXPECT_THROW(run({"a=uniform(3,5)"}, data, {.sampler = Sampler::grid}), InputError);
  const Result whole = run({}, data, {}).result;
  const Result half = run({"a=uniform(3,5)"}, data, {}).result;
  EXPECT_EQ(half.sampler, Sampler::nested);
  // Half of the peak, under a prior five times as dense.
  const double sd = whole.marginals[1].sd;
  const Exact exact = {whole.log_z + std::log(2.5),
                       {{1, 3 + sd * std::sqrt(4 / two_pi), sd * std::sqrt(1 - 4 / two_pi)}}};
  EXPECT_TRUE(is_ok_and_matches(half, exact));
}

TEST(Grid, NeedsNoAxisWhenOnlyLinearParametersAreFree) {
  const Data data = clean_sinusoid(0.5, true);
  const Result grid = run({"f=1.2345"}, data, {.sampler = Sampler::grid}).result;
  const Exact exact = {grid.log_z, {{0, 3, grid.marginals[0].sd}, {1, 0, grid.marginals[1].sd}}};
  EXPECT_TRUE(is_ok_and_matches(grid, exact));
  EXPECT_TRUE(
      is_ok_and_matches(run({"f=1.2345"}, data, {.sampler = Sampler::nested}).result, exact));
}

TEST(Scan, LeadsNestedSamplingToAPeakThatItWouldMiss) {
  const Data data = clean_sinusoid(0.01, false);
  const std::vector<std::string> priors = {"f=uniform(0.01,300)"};
  const Result grid = run(priors, data, {}).result;
  ASSERT_EQ(grid.sampler, Sampler::grid);
  EXPECT_NEAR(grid.marginals[0].mean, 1.2345, 0.01 * grid.marginals[0].sd);
  const Exact exact = {grid.log_z, {{0, 1.2345, grid.marginals[0].sd}}};
  EXPECT_TRUE(is_ok_and_matches(run(priors, data, {.sampler = Sampler::nested}).result, exact));
}

// A prior around the peak alone gives its share of the evidence independently.
TEST(Signal, APeakOnAFloorOfNoiseHasItsOwnWeight) {
  const Data data = clean_sinusoid(4.1, false);
  const Result narrow = run({"f=uniform(1.2245,1.2445)"}, data, {}).result;
  for (const Sampler sampler : {Sampler::grid, Sampler::nested}) {
    const Result wide = run({"f=uniform(0.01,20.01)"}, data, {.sampler = sampler}).result;
    const double exact = std::exp(narrow.log_z - wide.log_z) * 0.02 / 20;
    ASSERT_GT(weight_between(wide.modes), 0.1);
    const Mode& top = wide.modes.front();
    EXPECT_NEAR(top.center[0], 1.2345, top.sd[0]);
    EXPECT_NEAR(top.weight, exact,
                allowed_errors * std::hypot(top.weight_err, exact * wide.log_z_err));
    EXPECT_LT(top.weight_err, 0.005);
  }
}

TEST(Signal, SlightlyIrregularTimesTellAStrongSignalFromItsAliases) {
  Data data = clean_sinusoid(1e-3, false);
  for (int k = 0; k < 60; ++k) {
    const double t = data.columns["t"][k] = k + 5e-4 * std::sin(k * k);
    data.columns["y"][k] = 3 * std::sin(two_pi * 1.3 * t);
  }
  const Result result = run({}, data, {}).result;
  EXPECT_NEAR(result.modes[0].center[0], 1.3, 1e-4);
}

TEST(Signal, OddsAgainstNoneFollowFromThePlainLikelihood) {
  const Data data = clean_sinusoid(3, true);
  double log_like = 0;
  for (const double y : data.columns.at("y"))
    log_like -= 0.5 * y * y / 9 + half_log_two_pi + std::log(3);
  const tercet::Run fit = run({"a=normal(0,3)", "b=normal(0,3)"}, data, {});
  ASSERT_TRUE(fit.result.log_odds_of_signal);
  EXPECT_NEAR(fit.result.log_odds_of_signal->value, fit.result.log_z - log_like, 1e-9);
}

TEST(Signal, AnEdgeOfAScaledPriorMakesTheRunUnreliable) {
  Data trend = clean_sinusoid(0.01, false);
  for (std::size_t k = 0; k < 60; ++k) trend.columns["y"][k] = trend.columns["t"][k];
  const Result scaled = run({}, trend, {}).result;
  ASSERT_FALSE(scaled.findings.empty());
  EXPECT_NE(wording_of(scaled.findings[0]).reason.find("f is piled against the lower edge"),
            std::string::npos);

  const Result given = run({"f=uniform(0.005,1)"}, trend, {}).result;
  EXPECT_TRUE(is_ok(given));
  EXPECT_EQ(given.at_prior_edge, std::vector<std::string>{"f"});
}

}  // namespace
}  // namespace tercet
