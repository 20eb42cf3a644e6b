#include "host/samplers/frugal/run.hpp"
#include "tests/samplers/hard_cases.hpp"

namespace tercet {
namespace {

Settings frugal_settings(u64 seed = 1) { return {.seed = seed, .frugal = true}; }

bool stayed_frugal(const Result& result) { return result.method.starts_with("frugal"); }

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

std::vector<HardCase> frugal_cases() {
  std::vector<HardCase> cases = hard_cases();
  for (HardCase more : {banana(), correlated(10), narrow_second_mode(), heavy_tails(),
                        spike_on_a_slab(), small_funnel(), excluded_by_a_huge_number()})
    cases.push_back(std::move(more));
  return cases;
}

class FrugalCases : public testing::TestWithParam<HardCase> {};

INSTANTIATE_TEST_SUITE_P(Each, FrugalCases, testing::ValuesIn(frugal_cases()),
                         [](const auto& each) { return each.param.name; });

// Where it gives way, nested sampling follows, and has its own tests on these.
TEST_P(FrugalCases, IsRightOrGivesWay) {
  const HardCase& hard = GetParam();
  hard.posterior.with_context(frugal_settings(), [&](RunContext& context) {
    try {
      EXPECT_TRUE(is_ok_and_matches(run_frugal(context), hard.exact));
    } catch (const FrugalRefusal& refusal) {
      EXPECT_GE(context.dim(), 4) << refusal.what();
    }
  });
}

TEST(Frugal, ItsErrorsAreAsLargeAsItSays) {
  constexpr int seeds = 40;
  const HardCase hard = banana();
  double sum = 0;
  double squares = 0;
  for (u64 seed = 1; seed <= seeds; ++seed) {
    const Result result = hard.posterior.sample(frugal_settings(seed));
    ASSERT_TRUE(stayed_frugal(result));
    EXPECT_LT(result.likelihood_calls + result.check_calls, 25'000);
    const double z = (result.log_z - hard.exact.log_z) / result.log_z_err;
    sum += z;
    squares += z * z;
  }
  EXPECT_NEAR(sum / seeds, 0, allowed_errors / std::sqrt(seeds));
  EXPECT_NEAR(squares / seeds, 1, allowed_errors * std::sqrt(2.0 / seeds));
}

// 1,600 ripples, of which one is far higher than the rest.
TEST(Frugal, ManyPeaksBringInNestedSampling) {
  const auto log_like = [](const double* x, double* /*gradient*/) {
    return 3 * std::cos(two_pi * x[0]) + 3 * std::cos(two_pi * x[1]) +
           std::log1p(1000 * std::exp(-(x[0] * x[0] + x[1] * x[1]) / 0.02));
  };
  const Result result = FunctionPosterior{box(2, -20, 20), log_like}.sample(frugal_settings());
  EXPECT_FALSE(stayed_frugal(result));
  EXPECT_NE(result.notes.at(1).find("gave way"), std::string::npos);
}

TEST(Frugal, ALimitMakesItUnreliable) {
  for (const u64 most : {100, 5000, 9000}) {
    Settings settings = frugal_settings();
    settings.max_calls = most;
    const Result result = banana().posterior.sample(settings);
    EXPECT_FALSE(result.findings.empty());
    EXPECT_LE(result.likelihood_calls, most + 1024);
  }
}

}  // namespace
}  // namespace tercet
