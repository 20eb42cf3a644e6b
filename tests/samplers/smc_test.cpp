#include "host/samplers/smc/annealer.hpp"
#include "tests/samplers/hard_cases.hpp"

namespace tercet {
namespace {

Settings frugal_settings(u64 seed = 1) { return {.seed = seed, .frugal = true}; }

// y follows x^2 closely, so the posterior is a thin parabola. The box cuts off nothing.
HardCase banana() {
  const auto log_like = [](const double* x, double* /*gradient*/) {
    return -0.5 * (x[0] * x[0] + std::pow((x[1] - x[0] * x[0]) / 0.2, 2)) - std::log(0.2 * two_pi);
  };
  return {"Banana",
          {{uniform(-6, 6), uniform(-4, 40)}, log_like},
          {-std::log(12 * 44), {{0, 0, 1}, {1, 1, std::sqrt(2.04)}}}};
}

// Each coordinate is 0.9 of the one before, plus noise. Their sds are all 1.
HardCase correlated(int dim) {
  const auto log_like = [dim](const double* x, double* /*gradient*/) {
    double squares = x[0] * x[0];
    for (int i = 1; i < dim; ++i) squares += std::pow(x[i] - 0.9 * x[i - 1], 2) / 0.19;
    return -0.5 * (squares + (dim - 1) * std::log(0.19)) - dim * half_log_two_pi;
  };
  return {"Correlated" + std::to_string(dim),
          {box(dim, -20, 30), log_like},
          {-dim * std::log(50), {{0, 0, 1}, {dim - 1, 0, 1}}, {1}, 0.02}};
}

// While the likelihood's power is low, the narrow mode holds a millionth of the weight.
HardCase narrow_second_mode() {
  return {"NarrowSecondMode",
          {box(3, -10, 10), mix(3, 0.5, normal_density({-6, 0, 0}, {0.1, 0.1, 0.1}), 0.5,
                                normal_density({6, 1, 1}, {0.02, 0.02, 0.02}))},
          {-3 * std::log(20), {}, {0.5, 0.5}}};
}

// Student-t with 3 degrees of freedom along each axis.
HardCase heavy_tails() {
  const auto log_like = [](const double* x, double* /*gradient*/) {
    double sum = 0;
    for (int i = 0; i < 3; ++i) sum += student(3, 0, 1).log_density(x[i]);
    return sum;
  };
  return {"HeavyTails", {box(3, -300, 300), log_like}, {-3 * std::log(600)}};
}

// The spike fills a ten-thousandth of the slab, and holds half the posterior.
HardCase spike_on_a_slab() {
  const std::vector<double> zeros(4);
  return {"SpikeOnASlab",
          {box(4, -10, 10), mix(4, 0.5, normal_density(zeros, std::vector(4, 1.0)), 0.5,
                                normal_density(zeros, std::vector(4, 0.05)))},
          {-4 * std::log(20)}};
}

// A mixture can fit all of it but the neck, which holds a few percent.
HardCase small_funnel() {
  const auto log_like = [](const double* x, double* /*gradient*/) {
    return -0.5 * std::exp(-x[0]) * (x[1] * x[1] + x[2] * x[2] + x[3] * x[3]) - 1.5 * x[0];
  };
  std::vector<Prior> priors = box(4, -1e4, 1e4);
  priors[0] = normal(0, 3);
  return {"SmallFunnel", {priors, log_like}, {3 * (half_log_two_pi - std::log(2e4)), {{0, 0, 3}}}};
}

// As dynesty's users write it.
HardCase excluded_by_a_huge_number() {
  HardCase hard = mostly_excluded();
  hard.name = "ExcludedByAHugeNumber";
  hard.posterior.log_like = [inner = hard.posterior.log_like](const double* x, double* gradient) {
    return std::max(inner(x, gradient), -1e300);
  };
  return hard;
}

std::vector<HardCase> smc_cases() {
  std::vector<HardCase> cases = hard_cases();
  for (HardCase more : {banana(), correlated(10), narrow_second_mode(), heavy_tails(),
                        spike_on_a_slab(), small_funnel(), excluded_by_a_huge_number()})
    cases.push_back(std::move(more));
  return cases;
}

// Central differences, for a case that has no gradient of its own.
FunctionPosterior with_gradient(FunctionPosterior posterior) {
  posterior.log_like = [inner = posterior.log_like, dim = posterior.priors.size()](
                           const double* x, double* gradient) {
    std::vector<double> moved(x, x + dim);
    for (std::size_t i = 0; gradient != nullptr && i < dim; ++i) {
      moved[i] = x[i] + 1e-6;
      const double above = inner(moved.data(), nullptr);
      moved[i] = x[i] - 1e-6;
      gradient[i] = (above - inner(moved.data(), nullptr)) / 2e-6;
      moved[i] = x[i];
    }
    return inner(x, nullptr);
  };
  return posterior;
}

class SmcCases : public testing::TestWithParam<HardCase> {};

INSTANTIATE_TEST_SUITE_P(Each, SmcCases, testing::ValuesIn(smc_cases()),
                         [](const auto& each) { return each.param.name; });

TEST_P(SmcCases, AreRightWithFewCallsAndNoGradient) {
  FunctionPosterior posterior = GetParam().posterior;
  posterior.has_gradient = false;
  const Result result = posterior.sample(frugal_settings());
  EXPECT_EQ(result.sampler, Sampler::smc);
  EXPECT_TRUE(is_ok_and_matches(result, GetParam().exact));
}

TEST(Smc, IsRightWithGradientsOnBothDevices) {
  for (const HardCase& hard : {banana(), small_funnel(), narrow_second_mode()}) {
    for (const bool on_simulated_gpu : {false, true}) {
      FunctionPosterior posterior = with_gradient(hard.posterior);
      posterior.on_simulated_gpu = on_simulated_gpu;
      EXPECT_TRUE(is_ok_and_matches(posterior.sample({.sampler = Sampler::smc}), hard.exact))
          << hard;
    }
  }
}

// The reference is a normal that ignores the bend, so the moves do all the work.
TEST(Smc, AnnealingGivesTheEvidenceFromAPoorReference) {
  const HardCase hard = banana();
  for (const bool has_gradient : {false, true}) {
    FunctionPosterior posterior = with_gradient(hard.posterior);
    posterior.has_gradient = has_gradient;
    posterior.with_context({}, [&](RunContext& context) {
      smc::Annealer annealer(context, "smc");
      annealer.population.parts.push_back(
          {TransportMap({{0, -2}, {0.4, 0.4}}), 0, {.step = 0.15, .length = 0.5}});
      annealer.population.update();
      const smc::AnnealedSample plain = annealer.sample(1, {2000}, infinity());
      const smc::AnnealedSample annealed = annealer.sample(64, {2000}, infinity());
      EXPECT_NEAR(annealed.log_z, hard.exact.log_z, allowed_errors * annealed.log_z_err);
      EXPECT_LT(annealed.log_z_err, 0.025);
      EXPECT_LT(2 * annealed.weighted.particles.size(), plain.weighted.particles.size());
    });
  }
}

TEST(Smc, ItsErrorsAreAsLargeAsItSays) {
  constexpr int seeds = 40;
  HardCase hard = banana();
  hard.posterior.has_gradient = false;
  double sum = 0;
  double squares = 0;
  for (u64 seed = 1; seed <= seeds; ++seed) {
    const Result result = hard.posterior.sample(frugal_settings(seed));
    const double z = (result.log_z - hard.exact.log_z) / result.log_z_err;
    sum += z;
    squares += z * z;
  }
  EXPECT_NEAR(sum / seeds, 0, allowed_errors / std::sqrt(seeds));
  EXPECT_NEAR(squares / seeds, 1, allowed_errors * std::sqrt(2.0 / seeds));
}

// 1,600 ripples, of which one is far higher than the rest.
TEST(Smc, KeepsTheWeightOfManyLowPeaks) {
  const auto along = [](double x) { return std::exp(3 * std::cos(two_pi * x)); };
  const auto log_like = [&](const double* x, double* /*gradient*/) {
    return std::log(along(x[0]) * along(x[1])) +
           std::log1p(1000 * std::exp(-(x[0] * x[0] + x[1] * x[1]) / 0.02));
  };
  double peak = 0;
  for (int k = -1000; k <= 1000; ++k) peak += 1e-3 * along(1e-3 * k) * std::exp(-5e-5 * k * k);
  const double log_z = std::log(std::pow(std::cyl_bessel_i(0, 3), 2) + 1000 * peak * peak / 1600);
  const FunctionPosterior posterior = {
      .priors = box(2, -20, 20), .log_like = log_like, .has_gradient = false};
  EXPECT_TRUE(is_ok_and_matches(posterior.sample(frugal_settings()), {log_z}));
}

TEST(Smc, ARunCutShortIsUnreliableAndQuotesNoErrors) {
  for (const u64 most : {100, 5000, 9000}) {
    Settings settings = frugal_settings();
    settings.max_calls = most;
    FunctionPosterior posterior = banana().posterior;
    posterior.has_gradient = false;
    const Result result = posterior.sample(settings);
    EXPECT_FALSE(result.findings.empty());
    EXPECT_LE(result.likelihood_calls, most + 2048);
    EXPECT_TRUE(std::isnan(result.log_z_err) && std::isnan(result.marginals[0].mcse));
  }
}

}  // namespace
}  // namespace tercet
