// Densities and tails, with their slopes, against SciPy's (see scipy_reference.py) and exact ones.
#include <gtest/gtest.h>

#include <array>
#include <fstream>
#include <nlohmann/json.hpp>

#include "host/cpu/model_batch.hpp"
#include "kernels/model/context.hpp"

namespace tercet::model {
namespace {

// The log density, cdf and ccdf, each with its slopes by x and three arguments.
using Answers = std::array<std::array<double, 5>, 3>;

template <class Of, class X>
auto all_three(const Of& of, const X& x) {
  return std::array{log_density(of, x), log_cdf(of, x), log_ccdf(of, x)};
}

// The other lanes hold other points, which must not matter.
template <class Make>
Answers forward_in_lanes(const Make& make, const std::vector<double>& point) {
  using Track = Forward<Lanes, 4>;
  std::array<Number<Lanes, Track>, 4> inputs;
  for (int i = 0; i < 4; ++i) {
    std::array<double, Lanes::size> lanes;
    for (std::size_t k = 0; k < lanes.size(); ++k) lanes[k] = point[i] * (k % 2 == 0 ? 1 : -3);
    inputs[i] = {load_lanes<Lanes>(lanes.data()), Track::along(i)};
  }
  Answers found;
  for (int k = 0;
       const auto& result : all_three(make(inputs[1], inputs[2], inputs[3]), inputs[0])) {
    found[k][0] = result.value.get(0);
    for (int i = 0; i < 4; ++i) found[k][1 + i] = result.track.tangents[i].get(0);
    ++k;
  }
  return found;
}

// With x as data, so without the slope by x.
template <class Make>
Answers reverse_on_data(const Make& make, const std::vector<double>& point) {
  constexpr int nodes = 1000;
  std::vector<double> memory(Tape<double>::bytes_for(nodes) / sizeof(double) + 1);
  Answers found;
  for (int k = 0; k < 3; ++k) {
    Tape<double> tape(memory.data(), nodes, 3);
    const auto input = [&](int i) { return Number<double, Reverse<double>>(point[i], {&tape, i}); };
    const auto result = all_three(make(input(1), input(2), input(3)), point[0])[k];
    tape.adjoint(result.track.node) += 1;
    tape.unwind(4);
    found[k] = {result.value, 0, tape.adjoint(1), tape.adjoint(2), tape.adjoint(3)};
  }
  return found;
}

template <class Make>
void compare_with_scipy(const std::string& name, const Make& make) {
  static const auto cases =
      nlohmann::json::parse(std::ifstream(TERCET_SOURCE_DIR "/tests/data/densities.json"));
  int count = 0;
  for (const nlohmann::json& each : cases) {
    if (each[0] != name) continue;
    ++count;
    std::vector<double> point = each[1];
    point.resize(4);
    const Answers both[] = {forward_in_lanes(make, point), reverse_on_data(make, point)};
    for (int k = 0; k < 3; ++k) {
      const nlohmann::json& exact = each[2 + k];
      for (int mode = 0; mode < 2; ++mode) {
        SCOPED_TRACE(testing::Message() << name << each[1] << " part " << k << " mode " << mode);
        const std::array<double, 5>& found = both[mode][k];
        if (exact.is_null()) {
          EXPECT_EQ(found[0], -inf);
          continue;
        }
        const double size = 1 + std::abs(exact[0].get<double>());
        EXPECT_NEAR(found[0], exact[0], 1e-11 * size);
        for (std::size_t i = mode; i < each[1].size(); ++i) {
          if (each[1][i].is_number_integer()) continue;
          const double slope = exact[1 + i];
          EXPECT_NEAR(found[1 + i], slope,
                      1e-6 * std::abs(slope) + 1e-7 * size / std::abs(point[i]))
              << "slope " << i;
        }
      }
    }
  }
  EXPECT_GT(count, 0) << name;
}

#define COMPARE_AS(name, distribution)                                       \
  compare_with_scipy(name, [](const auto& a, [[maybe_unused]] const auto& b, \
                              [[maybe_unused]] const auto& c) { return distribution; })
#define COMPARE(name, ...) COMPARE_AS(#name, name(__VA_ARGS__))

TEST(Tails, OfContinuousDistributionsAreSciPys) {
  COMPARE(Normal, a, b);
  COMPARE(HalfNormal, a);
  COMPARE(LogNormal, a, b);
  COMPARE(TruncatedNormal, a, b, c, 60);
  COMPARE(StudentT, a, b, c);
  COMPARE(HalfStudentT, a, b);
  COMPARE(Uniform, a, b);
  COMPARE(LogUniform, a, b);
  COMPARE(Gamma, a, b);
  COMPARE(Exponential, a);
  COMPARE(Beta, a, b);
  COMPARE(InverseGamma, a, b);
  COMPARE(Laplace, a, b);
  COMPARE(Weibull, a, b);
  COMPARE_AS("TruncatedGamma", truncated(Gamma(a, b), c, 40));
}

TEST(Tails, OfWholeNumbersAreSciPys) {
  COMPARE(Poisson, a);
  COMPARE(PoissonLog, a);
  COMPARE(Bernoulli, a);
  COMPARE(BernoulliLogit, a);
  COMPARE(Binomial, a, b);
  COMPARE(BinomialLogit, a, b);
  COMPARE(NegativeBinomial, a, b);
  COMPARE(NegativeBinomialLog, a, b);
  COMPARE(DiscreteUniform, a, b);
}

TEST(Tails, ReachBeyondUnderflow) {
  using Dual = Number<double, Forward<double, 1>>;
  const Dual tail = log_ccdf(Gamma(2, Dual(1, Forward<double, 1>::along(0))), 5000);
  EXPECT_NEAR(tail.value, std::log(5001) - 5000, 1e-10);
  EXPECT_NEAR(tail.track.tangents[0], 5000 / 5001.0 - 5000, 1e-8);
  EXPECT_NEAR(log_cdf(Poisson(3000), 1), std::log(3001) - 3000, 1e-10);
  EXPECT_NEAR(log_cdf(Binomial(5000, 0.5), 1), std::log(5001) - 5000 * std::log(2), 1e-9);
  EXPECT_NEAR(log_cdf(Beta(400, 1), 0.01), 400 * std::log(0.01), 1e-9);
  EXPECT_NEAR(log_ccdf(NegativeBinomial(1, 1), 4999), -5000 * std::log(2), 1e-9);
  EXPECT_NEAR(log_chance(Exponential(1), 2000, 2001), -2000 + std::log1p(-std::exp(-1)), 1e-10);
}

TEST(Tails, AreWholeOutsideTheSupport) {
  for (const double none :
       {log_cdf(Gamma(2, 1), -1), log_cdf(Weibull(2, 1), 0), log_cdf(Poisson(2), -0.5),
        log_cdf(Normal(0, 1), -inf), log_ccdf(Beta(2, 2), 1), log_ccdf(StudentT(3, 0, 1), inf),
        log_ccdf(Binomial(3, 0.5), 3), log_ccdf(Poisson(0), 0), log_density(Binomial(3, 0.0), 1),
        log_chance(Uniform(0, 1), 2, 3)}) {
    EXPECT_EQ(none, -inf);
  }
  for (const double all : {log_ccdf(InverseGamma(2, 1), 0), log_cdf(Uniform(0, 1), 2),
                           log_chance(Laplace(0, 1), -inf, inf), log_density(Binomial(3, 1.0), 3),
                           log_density(NegativeBinomial(0, 2), 0)}) {
    EXPECT_NEAR(all, 0, 1e-14);
  }
  for (const double invalid :
       {log_cdf(Normal(0, -1), 1), log_ccdf(Gamma(-1, 1), 1), log_ccdf(Weibull(-1, 1), 1),
        log_cdf(Binomial(3, 1.5), 1), log_density(Binomial(3, -0.5), 0)}) {
    EXPECT_TRUE(std::isnan(invalid));
  }
}

TEST(Densities, ANegativeBinomialOfHugeShapeIsPoisson) {
  for (const double shape : {1e15, 1e200})
    EXPECT_NEAR(log_density(NegativeBinomial(40, shape), 35), log_density(Poisson(40), 35), 1e-11);
}

TEST(Densities, CategoricalWeightsAreNormalised) {
  const auto of = Categorical(vector_of(1, 3, 4));
  const auto of_logs = CategoricalLogit(1000 + log(vector_of(1, 3, 4)));
  EXPECT_NEAR(log_density(of, 1), std::log(3.0 / 8), 1e-15);
  EXPECT_NEAR(log_density(of_logs, 1), std::log(3.0 / 8), 1e-12);
  EXPECT_NEAR(log_cdf(of, 1), std::log(0.5), 1e-15);
  EXPECT_NEAR(log_ccdf(of_logs, 0), std::log(7.0 / 8), 1e-12);
  using Dual = Number<double, Forward<double, 1>>;
  const Dual logit(std::log(3), Forward<double, 1>::along(0));
  EXPECT_NEAR(log_density(CategoricalLogit(vector_of(0, logit)), 0).track.tangents[0], -0.75,
              1e-15);
}

TEST(Densities, TruncationIncludesWholeBounds) {
  const auto positive = truncated(Poisson(2), 1, inf);
  EXPECT_NEAR(log_density(positive, 1), std::log(2 / std::expm1(2)), 1e-13);
  EXPECT_EQ(log_density(positive, 0), -inf);
  EXPECT_NEAR(log_cdf(positive, 2), std::log(4 / std::expm1(2)), 1e-13);
  EXPECT_NEAR(log_ccdf(truncated(Poisson(2), 0.5, 3.5), 2), std::log(0.25), 1e-13);
}

TEST(Densities, ACensoredValueCountsItsWholeTail) {
  const auto clipped = censored(Normal(0, 1), -1, 2);
  EXPECT_NEAR(log_density(clipped, -3), log_phi(-1), 1e-14);
  EXPECT_NEAR(log_density(clipped, 2), log_phi(-2), 1e-14);
  EXPECT_NEAR(log_density(clipped, 1), log_density(Normal(0, 1), 1), 1e-14);
  const auto flags = vector_of(0, 1);
  EXPECT_NEAR(sum(log_density(right_censored(Exponential(2), flags), 3)), std::log(2) - 12, 1e-13);
  EXPECT_NEAR(log_density(right_censored(Poisson(2), 1), 1), std::log1p(-std::exp(-2)), 1e-13);
  EXPECT_NEAR(log_density(left_censored(Poisson(2), 1), 1), std::log(3) - 2, 1e-13);
  EXPECT_NEAR(log_density(right_censored(truncated(Weibull(2, 1), 1, inf), 1), 3), -8, 1e-13);
}

}  // namespace
}  // namespace tercet::model
