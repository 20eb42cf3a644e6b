#include <numeric>

#include "host/samplers/hamiltonian/chains.hpp"
#include "tests/samplers/hard_cases.hpp"

namespace tercet {
namespace {

FunctionPosterior wide_normal(const std::vector<double>& sds) {
  return {std::vector(sds.size(), flat(0, 1)), normal_density(std::vector(sds.size(), 0.0), sds)};
}

// Half a period is pi / step. Without the checks across subtrees, certain step sizes orbit on.
TEST(Nuts, NoStepSizeMissesItsUTurn) {
  constexpr int dim = 200;
  wide_normal(std::vector(dim, 1.0)).with_context({}, [](RunContext& context) {
    HamiltonianChains chains(context, 1);
    chains.start();
    chains.set_metric({.factor = std::vector(dim, 1.0)});
    for (int k = 0; k < 4 * 101; ++k) {
      const double step = 0.05 + 0.0025 * (k % 101);
      std::ranges::fill(chains.step_sizes(), step);
      constexpr int draws = 10;
      EXPECT_LT(chains.advance(draws, {10}).gradients, draws * 2.2 * std::numbers::pi / step)
          << "step " << step;
    }
  });
}

TEST(Nuts, SolvesHundredsOfParameters) {
  std::vector<double> sds;
  Exact exact = {.most_relative_mcse = 0.03};
  for (int i = 0; i < 300; ++i) {
    sds.push_back(std::pow(10, i / 100.0 - 3));
    if (i % 30 == 0) exact.moments.push_back({i, 0, sds.back()});
  }
  const Result result = FunctionPosterior{box(300, -10, 10), wide_normal(sds).log_like}.sample(
      {.sampler = Sampler::nuts, .ess = 4000});
  EXPECT_TRUE(is_ok_and_matches(result, exact));
}

// All pairs of coordinates have the correlation 0.4, so one direction is far wider than the rest.
FunctionPosterior equicorrelated(int dim) {
  const auto log_like = [dim](const double* x, double* gradient) {
    const double shared = 0.4 * std::accumulate(x, x + dim, 0.0) / (0.6 + 0.4 * dim);
    double sum = 0;
    for (int i = 0; i < dim; ++i) {
      const double slope = (shared - x[i]) / 0.6;
      sum += 0.5 * slope * x[i];
      if (gradient != nullptr) gradient[i] = slope;
    }
    return sum;
  };
  return {std::vector(dim, flat(0, 1)), log_like};
}

TEST(Nuts, TakesTheCheapestMetricThatUndoesTheCorrelations) {
  for (const auto& [posterior, metric] : {std::pair(wide_normal(std::vector(60, 1.0)), "diagonal"),
                                          {equicorrelated(5), "dense"},
                                          {equicorrelated(60), "low-rank"}}) {
    const Result result = posterior.sample({.sampler = Sampler::nuts, .ess = 6000});
    EXPECT_NE(result.method.find(metric), std::string::npos) << result.method;
    EXPECT_LT(result.statistic("gradients_per_draw"), 10) << metric;
    EXPECT_TRUE(is_ok_and_matches(result, {.moments = {{0, 0, 1}}}));
  }
}

TEST(Nuts, WarmsUpForJustAsLongAsItIsTold) {
  for (const Settings& each : {Settings{.sampler = Sampler::nuts},
                               {.sampler = Sampler::hmc},
                               {.sampler = Sampler::nuts, .classic = true},
                               {.sampler = Sampler::nuts, .metric = MetricKind::curved}}) {
    for (const int warmup : {40, 203}) {
      Settings settings = each;
      settings.warmup = warmup;
      settings.draws = 20;
      EXPECT_EQ(equicorrelated(2).sample(settings).statistic("warmup"), warmup);
    }
  }
}

TEST(Nuts, AutoTakesAnImproperPriorToItOrToHmc) {
  const Result result =
      FunctionPosterior{{flat(1, 1, 0), uniform(-9, 9)}, normal_density({50, 0}, {2, 1})}.sample(
          {});
  EXPECT_TRUE(is_hamiltonian(name_of(result.sampler)));
  EXPECT_TRUE(std::isnan(result.log_z));
  EXPECT_NE(result.notes.front().find("improper"), std::string::npos);
  EXPECT_TRUE(is_ok_and_matches(result, {.moments = {{0, 50, 2}, {1, 0, 1}}}));
}

TEST(Nuts, AnImproperPosteriorIsUnreliable) {
  const FunctionPosterior unbounded = {{flat(0, 1)},
                                       piecewise_flat(1, [](const double*) { return 0.0; })};
  EXPECT_FALSE(is_ok(unbounded.sample({.chains = 4})));
}

TEST(Nuts, ArrivesFromFarAway) {
  for (const HardCase& hard : {narrow(), julian_dates()}) {
    EXPECT_TRUE(is_ok_and_matches(hard.posterior.sample({.sampler = Sampler::nuts}), hard.exact));
  }
}

TEST(Nuts, TurnsOnAnAngleThatTheDataLeaveFree) {
  const auto log_like = [](const double* x, double* gradient) {
    if (gradient != nullptr) std::tie(gradient[0], gradient[1]) = std::pair(-x[0], 0.0);
    return -0.5 * x[0] * x[0];
  };
  const Result result = FunctionPosterior{{flat(0, 1), periodic(0, 1)}, log_like}.sample({});
  EXPECT_TRUE(is_ok_and_matches(result, {.moments = {{0, 0, 1}}}));
  EXPECT_EQ(result.statistic("depth_limit_hits"), 0);
  EXPECT_EQ(result.unconstrained, std::vector<std::string>{"x1"});
}

// All chains agree, and only the survey knows better.
TEST(Nuts, AModeThatNoChainFoundIsReported) {
  const FunctionPosterior posterior = {
      box(2, -10, 10),
      mix(2, 0.95, normal_density({-4, 0}, {1, 1}), 0.05, normal_density({6, 0}, {0.1, 0.1}))};
  const Result result = posterior.sample({.sampler = Sampler::nuts, .chains = 2});
  ASSERT_EQ(result.findings.size(), 1U);
  EXPECT_NE(wording_of(result.findings[0]).reason.find("miss a mode near x0 = "), std::string::npos)
      << wording_of(result.findings[0]).reason;
}

}  // namespace
}  // namespace tercet
