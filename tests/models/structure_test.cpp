// Coefficients, frequencies and fixed values in users' models.
#include "tercet/sample.hpp"
#include "tests/samplers/harness.hpp"

namespace tercet {
namespace {

// The coefficients stand between two other parameters, each of which has a term of its own.
TERCET_MODEL(TwoMeans, m) {
  Real before = m.parameter("before", Normal(0, 1));
  m.coefficient("level", Normal(1e6, 1), 1e6);
  m.coefficient("step", Normal(0, 1));
  Real after = m.parameter("after", Normal(0, 1));
  Real sd = m.parameter("sd", Fixed(1));
  m.assume_smooth();
  Column error = m.column("error");
  m.observe_linear(m.column("y") - 1e6,
                   [&](int i) { return Terms(square(sd * error[i]), i == 0, i == 1); });
  m.observe(2.0, Normal(before, 1));
  m.observe(-2.0, Normal(after, 1));
}

TEST(Structure, CoefficientsGiveTheSameAnswerOnEverySampler) {
  // The last eight rows are masked by their errors, whose product would underflow.
  std::map<std::string, DataArray> data = {{"y", {{1e6 + 1, 1e6 + 3}}}, {"error", {{1, 1}}}};
  data["y"].values.resize(10);
  data["error"].values.resize(10, 1e40);
  const double half = std::sqrt(0.5);
  const Exact exact = {
      -(1 + 9 + 4 + 4) / 4.0 - 2 * std::log(2) - 12 * half_log_two_pi - 8 * std::log(1e40),
      {{0, 1, half}, {1, 1e6 + 0.5, half}, {2, 1.5, half}, {3, -1, half}}};
  for (const Sampler sampler : {Sampler::automatic, Sampler::nuts, Sampler::nested}) {
    const Fit fit = sample<TwoMeans, 5>(data, {.sampler = sampler});
    EXPECT_EQ(fit.result.sampler, sampler == Sampler::automatic ? Sampler::grid : sampler);
    EXPECT_TRUE(is_ok_and_matches(fit.result, exact));
  }
}

}  // namespace
}  // namespace tercet
