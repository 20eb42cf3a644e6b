#include "host/base/input_error.hpp"
#include "host/samplers/checkpointer.hpp"
#include "tests/samplers/hard_cases.hpp"

namespace tercet {
namespace {

// Its coordinates have the given sds, under flat priors.
FunctionPosterior flat_normal(const std::vector<double>& sds, Exact& exact) {
  for (int i = 0; const double sd : sds) exact.moments.push_back({i++, 3 * sd, sd});
  std::vector<double> means = sds;
  for (double& mean : means) mean *= 3;
  return {std::vector(sds.size(), flat(0, 1)), normal_density(means, sds)};
}

constexpr int walk_length = 36;

// Each coordinate is the last plus a unit normal, so the sds of the principal axes span a
// factor 46.
double random_walk(const double* x, double* gradient) {
  constexpr int dim = walk_length;
  double sum = 0;
  for (int i = 0; i < dim; ++i) {
    const double step = x[i] - (i > 0 ? x[i - 1] : 0);
    sum -= 0.5 * step * step;
    if (gradient != nullptr) gradient[i] = -step + (i + 1 < dim ? x[i + 1] - x[i] : 0);
  }
  return sum;
}

TEST(Hmc, TunesItsLengthToWhatTheMetricLeaves) {
  const FunctionPosterior walk = {std::vector(walk_length, flat(0, 1)), random_walk};
  const Exact exact = {.moments = {{0, 0, 1}, {9, 0, std::sqrt(10)}, {19, 0, std::sqrt(20)}}};
  const auto length_under = [&](MetricKind metric) {
    const Result result = walk.sample({.sampler = Sampler::hmc, .metric = metric});
    EXPECT_TRUE(is_ok_and_matches(result, exact));
    return result.statistic("trajectory_length");
  };
  // A unit normal has the period 2 pi.
  const double whitened = length_under(MetricKind::dense);
  EXPECT_GT(whitened, 1);
  EXPECT_LT(whitened, 2 * std::numbers::pi);
  EXPECT_GT(length_under(MetricKind::diagonal), 2 * whitened);
}

TEST(Hmc, RunsAnyNumberOfChains) {
  Exact exact;
  const FunctionPosterior posterior = flat_normal({1, 1e-3, 50, 2, 7}, exact);
  for (const int chains : {3, 33, 1031})
    EXPECT_TRUE(
        is_ok_and_matches(posterior.sample({.sampler = Sampler::hmc, .chains = chains}), exact));
}

TEST(Hmc, TurnsBackAtAWallAndSaysThatItDiverged) {
  const FunctionPosterior walled = {{normal(0, 1)}, piecewise_flat(1, [](const double* x) {
                                      return x[0] > 0 ? 0 : -infinity();
                                    })};
  const Result result = walled.sample({.sampler = Sampler::hmc, .target_accept = 0.6});
  const double mean = std::sqrt(2 / std::numbers::pi);
  EXPECT_TRUE(matches(result, {.moments = {{0, mean, std::sqrt(1 - mean * mean)}}}));
  EXPECT_GT(result.statistic("divergences"), 0);
  EXPECT_FALSE(is_ok(result));
}

TEST(Hmc, HasNoCurvedMetric) {
  Exact exact;
  EXPECT_THROW(
      flat_normal({1, 2}, exact).sample({.sampler = Sampler::hmc, .metric = MetricKind::curved}),
      InputError);
}

TEST(Hmc, AutoTakesItOnlyWhereItsTrialCanPay) {
  Exact exact;
  const FunctionPosterior posterior = flat_normal({2, 0.1}, exact);
  const Result long_run = posterior.sample({.ess = 1e5});
  EXPECT_EQ(long_run.sampler, Sampler::hmc);
  EXPECT_TRUE(is_ok_and_matches(long_run, exact));
  EXPECT_EQ(posterior.sample({.ess = 1000}).sampler, Sampler::nuts);
}

// A Student-t, whose scale changes from its centre to its tails.
TEST(Hmc, AutoIsRightWhicheverItTakes) {
  const auto student = [](const double* x, double* gradient) {
    double squares = 0;
    for (int i = 0; i < 12; ++i) squares += x[i] * x[i];
    for (int i = 0; gradient != nullptr && i < 12; ++i) gradient[i] = -18 * x[i] / (6 + squares);
    return -9 * std::log1p(squares / 6);
  };
  const Result result =
      FunctionPosterior{std::vector(12, flat(0, 1)), student}.sample({.ess = 5e4});
  EXPECT_TRUE(is_ok_and_matches(result, {.moments = {{0, 0, std::sqrt(1.5)}}}));
}

TEST(Hmc, ALongRunIsThinnedAndItsErrorsStillHold) {
  Exact exact = {.most_relative_mcse = 1e-3};
  const FunctionPosterior posterior = flat_normal(std::vector(64, 0.01), exact);
  const Settings settings = {.sampler = Sampler::hmc, .ess = 1.2e6};
  Record halfway;
  Checkpointer first({}, infinity(), [&](const Record& stages) {
    halfway = stages;
    return true;
  });
  const Result whole = posterior.sample(settings);
  EXPECT_GT(whole.statistic("thinning"), 1);
  EXPECT_LE(whole.draws.count() * 64, 1 << 24);
  EXPECT_GE(Worst(whole.marginals).ess_bulk.value, 1.2e6);
  EXPECT_TRUE(is_ok_and_matches(whole, exact));
  double squares = 0;
  for (const Marginal& m : whole.marginals)
    squares += std::pow((m.mean - 0.03) / m.mcse, 2) + std::pow((m.sd - 0.01) / m.mcse_sd, 2);
  EXPECT_NEAR(squares / 128, 1, allowed_errors * std::sqrt(2.0 / 128));

  Settings limited = settings;
  limited.max_calls = whole.likelihood_calls * 2 / 3;
  EXPECT_GT(posterior.sample(limited, {.checkpointer = &first}).statistic("thinning"), 1);
  first.save();
  Checkpointer second(halfway, infinity(), [](const Record&) { return true; });
  const Result resumed = posterior.sample(settings, {.checkpointer = &second});
  EXPECT_EQ(resumed.marginals[0].mean, whole.marginals[0].mean);
  EXPECT_TRUE(std::ranges::equal(resumed.draws.parameter(63), whole.draws.parameter(63)));
}

TEST(Hmc, ALongRunIsThinnedOnASimulatedGpu) {
  Exact exact = {.most_relative_mcse = 2e-3};
  FunctionPosterior posterior = flat_normal(std::vector(40, 5.0), exact);
  posterior.on_simulated_gpu = true;
  const Result result = posterior.sample({.sampler = Sampler::hmc, .ess = 5e5, .chains = 1024});
  EXPECT_GT(result.statistic("thinning"), 1);
  EXPECT_TRUE(is_ok_and_matches(result, exact));
}

// The window's products are then too large to be sums.
TEST(Nuts, FitsWideMetricsOnASimulatedGpu) {
  for (const MetricKind metric : {MetricKind::dense, MetricKind::low_rank}) {
    FunctionPosterior walk = {std::vector(walk_length, flat(0, 1)), random_walk, true};
    const Result result = walk.sample({.sampler = Sampler::nuts, .ess = 4000, .metric = metric});
    EXPECT_TRUE(is_ok_and_matches(result, {.moments = {{0, 0, 1}, {19, 0, std::sqrt(20)}}}));
    EXPECT_LT(result.statistic("gradients_per_draw"), 20);
  }
}

TEST(Superchains, ManyShortChainsPassWhereTheyMix) {
  Exact exact;
  for (const Sampler sampler : {Sampler::nuts, Sampler::hmc}) {
    exact = {};
    const Result result =
        flat_normal({1, 2, 3}, exact).sample({.sampler = sampler, .chains = 4096, .draws = 12});
    EXPECT_EQ(result.chains_per_group, 32);
    EXPECT_TRUE(is_ok_and_matches(result, exact));
  }
}

// The copies of a chain stay in its mode, so the superchains disagree however many chains they
// hold.
TEST(Superchains, ShowThatChainsRememberTheirStart) {
  const FunctionPosterior apart = {
      {flat(0, 30)}, mix(1, 0.5, normal_density({-30}, {1}), 0.5, normal_density({30}, {1}))};
  const Result result = apart.sample({.sampler = Sampler::hmc, .chains = 4096, .draws = 12});
  EXPECT_GT(result.marginals[0].rhat, 1.1);
  EXPECT_FALSE(is_ok(result));
}

}  // namespace
}  // namespace tercet
