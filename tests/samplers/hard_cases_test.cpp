#include "tests/samplers/hard_cases.hpp"

#include <set>

#include "host/base/input_error.hpp"

namespace tercet {
namespace {

class HardCases : public testing::TestWithParam<HardCase> {};

INSTANTIATE_TEST_SUITE_P(Each, HardCases, testing::ValuesIn(hard_cases()),
                         [](const auto& each) { return each.param.name; });

TEST_P(HardCases, TheDefaultIsRight) {
  const Result result = GetParam().posterior.sample({});
  EXPECT_TRUE(spec_of(result.sampler).gives_evidence);
  EXPECT_TRUE(is_ok_and_matches(result, GetParam().exact));
}

TEST_P(HardCases, TheDefaultIsRightOnASimulatedGpu) {
  FunctionPosterior posterior = GetParam().posterior;
  posterior.on_simulated_gpu = true;
  const Result result = posterior.sample({});
  EXPECT_TRUE(spec_of(result.sampler).gives_evidence);
  EXPECT_TRUE(is_ok_and_matches(result, GetParam().exact));
}

// Every sampler must solve a smooth posterior with one mode. The ensemble needs no gradient and
// jumps between modes, so it must solve any posterior of a few parameters.
bool must_solve(Sampler sampler, const HardCase& hard) {
  const std::set<std::string> smooth = {"Flat",  "Narrow", "OffsetUp",   "OffsetDown",
                                        "Units", "Angle",  "JulianDates"};
  if (sampler == Sampler::nested || sampler == Sampler::smc) return true;
  if (sampler == Sampler::ensemble) return hard.posterior.priors.size() <= 3;
  return smooth.contains(hard.name);
}

TEST_P(HardCases, ANamedSamplerSolvesWhatSuitsItAndIsNeverWrong) {
  const HardCase& hard = GetParam();
  for (const Sampler sampler : {Sampler::nuts, Sampler::hmc, Sampler::ensemble, Sampler::grid,
                                Sampler::nested, Sampler::smc}) {
    try {
      const u64 most_calls =
          sampler == Sampler::nested || sampler == Sampler::smc ? 100'000'000 : 5'000'000;
      const Result result = hard.posterior.sample({.sampler = sampler, .max_calls = most_calls});
      if (result.findings.empty() || must_solve(sampler, hard)) {
        EXPECT_TRUE(is_ok_and_matches(result, hard.exact));
      }
    } catch (const InputError& refusal) {
      EXPECT_EQ(sampler, Sampler::grid) << refusal.what();
      // The grid has no periodic axes.
      EXPECT_TRUE(!must_solve(sampler, hard) || hard.posterior.priors[0].periodic)
          << refusal.what();
    }
  }
}

template <class Inside>
void expect_share(const Result& result, const Inside& inside, double exact) {
  const Draws& draws = result.draws;
  double share = 0;
  for (i64 k = 0; k < draws.count(); ++k) share += inside(draws, k) ? draws.weights()[k] : 0;
  double variance = 0;
  for (i64 k = 0; k < draws.count(); ++k)
    variance += std::pow(draws.weights()[k] * ((inside(draws, k) ? 1 : 0) - share), 2);
  EXPECT_NEAR(share, exact, allowed_errors * std::sqrt(variance));
  EXPECT_LT(std::sqrt(variance), 0.005);
}

TEST(HardCase, APlateauHoldsItsShare) {
  const auto inside = [](const Draws& d, i64 k) {
    return std::hypot(d.parameter(0)[k], d.parameter(1)[k]) < 1;
  };
  expect_share(plateau().posterior.sample({}), inside, 0.48878);
}

TEST(HardCase, ANeedleHoldsItsShare) {
  const auto inside = [](const Draws& d, i64 k) {
    return std::abs(d.parameter(0)[k] - 0.7) < 3e-4;
  };
  expect_share(needle_on_a_floor().posterior.sample({}), inside, 0.99 + 0.01 * 6e-4);
}

TEST(HardCase, UnitsDoNotChangeTheCost) {
  for (const Sampler sampler : {Sampler::nested, Sampler::nuts, Sampler::hmc, Sampler::ensemble}) {
    const Result scaled = units({1e-12, 1, 1e12}).posterior.sample({.sampler = sampler});
    const Result plain = units({1, 1, 1}).posterior.sample({.sampler = sampler});
    // Rounding alone sends the two down different paths, as another seed would.
    EXPECT_LT(scaled.likelihood_calls, 2 * plain.likelihood_calls) << name_of(sampler);
  }
}

TEST(HardCase, AnAngleHasASymmetricIntervalAndDrawsInItsRange) {
  for (const Sampler sampler : {Sampler::nested, Sampler::nuts, Sampler::hmc, Sampler::ensemble}) {
    const Result result = angle().posterior.sample({.sampler = sampler});
    EXPECT_TRUE(is_ok_and_matches(result, angle().exact));
    const Marginal& m = result.marginals[0];
    // A 5% quantile of a normal has 2.1 times the error of the mean.
    EXPECT_NEAR(m.q05 + m.q95, 0, allowed_errors * 3 * m.mcse);
    const auto [least, most] = std::ranges::minmax(result.draws.parameter(0));
    EXPECT_GE(least, 0);
    EXPECT_LE(most, two_pi);
  }
}

TEST(HardCase, TwoOppositeAnglesAreTwoModes) {
  const auto log_like = [](const double* x, double* gradient) {
    if (gradient != nullptr) gradient[0] = -20 * std::sin(2 * x[0]);
    return 10 * std::cos(2 * x[0]);
  };
  const Exact exact = {std::log(std::cyl_bessel_i(0, 10)), {}, {0.5, 0.5}};
  EXPECT_TRUE(
      is_ok_and_matches(FunctionPosterior{{periodic(0, two_pi)}, log_like}.sample({}), exact));
}

constexpr std::array all_samplers = {Sampler::automatic, Sampler::nuts, Sampler::ensemble,
                                     Sampler::nested,    Sampler::grid, Sampler::smc};

TEST(HardCase, NowhereFiniteIsAnErrorThatSaysSo) {
  const FunctionPosterior nowhere = {box(2, 0, 1),
                                     piecewise_flat(2, [](const double*) { return -infinity(); })};
  for (const Sampler sampler : all_samplers) {
    EXPECT_NE(error_of(nowhere, {.sampler = sampler}).find("-inf at all of"), std::string::npos)
        << name_of(sampler);
  }
}

TEST(HardCase, NanStopsTheRunAndNamesThePoint) {
  const auto log_like = [unit = normal_density({0}, {1})](const double* x, double* gradient) {
    return x[0] >= 0 ? unit(x, gradient) : not_applicable;
  };
  for (const Sampler sampler : all_samplers) {
    EXPECT_NE(
        error_of({box(1, -10, 10), log_like}, {.sampler = sampler}).find("NaN or +inf at x0 = -"),
        std::string::npos)
        << name_of(sampler);
  }
}

TEST(HardCase, NoSmallBiasShowsAtTenMillionDraws) {
  const auto log_like = [](const double* x, double* gradient) {
    const double pull[] = {(x[0] - x[1] / 4) / 0.75, (x[1] - x[0]) / 3};
    for (int i = 0; gradient != nullptr && i < 2; ++i) gradient[i] = -pull[i];
    return -0.5 * (pull[0] * x[0] + pull[1] * x[1]);
  };
  const FunctionPosterior posterior = {{flat(0, 1), flat(0, 1)}, log_like};
  const Exact exact = {.moments = {{0, 0, 1}, {1, 0, 2}}, .most_relative_mcse = 1e-3};
  EXPECT_TRUE(is_ok_and_matches(
      posterior.sample({.sampler = Sampler::nuts, .chains = 64, .draws = 156250}), exact));
  EXPECT_TRUE(is_ok_and_matches(
      posterior.sample({.sampler = Sampler::ensemble, .chains = 4, .draws = 78125}), exact));
}

TEST(HardCase, ChainsShareNoStreamWithinOrAcrossSeeds) {
  const FunctionPosterior posterior = {box(1, -10, 10), normal_density({0}, {1})};
  std::vector<double> last_draws;
  for (const u64 seed : {41, 42}) {
    const Draws draws =
        posterior.sample({.sampler = Sampler::nuts, .seed = seed, .chains = 1024, .draws = 50})
            .draws;
    for (int chain = 1; chain <= draws.chains(); ++chain)
      last_draws.push_back(draws.parameter(0)[chain * draws.length() - 1]);
  }
  // Chains that shared their momenta would have run together by now.
  std::ranges::sort(last_draws);
  EXPECT_EQ(
      std::ranges::adjacent_find(last_draws, [](double a, double b) { return b - a < 1e-11; }),
      last_draws.end());
}

}  // namespace
}  // namespace tercet
