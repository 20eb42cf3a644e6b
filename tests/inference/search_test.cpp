#include "host/inference/search/search.hpp"

#include "tests/samplers/hard_cases.hpp"

namespace tercet {
namespace {

// The wall has the approximation fitted to the bulk, where nothing holds the angles' widths.
TEST(Search, AnglesThatTheDataLeaveFreeCountForOneTurn) {
  const auto log_like = [](const double* x, double* gradient) {
    if (gradient != nullptr) std::ranges::copy(std::array{-x[0], 0.0, 0.0}, gradient);
    return x[0] > 0 ? -0.5 * x[0] * x[0] : -infinity();
  };
  const Prior angle = periodic(0, two_pi);
  const double log_z = half_log_two_pi - std::log(2.0 * 20);
  for (u64 seed = 1; seed <= 5; ++seed) {
    FunctionPosterior{{uniform(-10, 10), angle, angle}, log_like}.with_context(
        {.seed = seed}, [&](RunContext& context) {
          EXPECT_NEAR(search_for_modes(context)->candidates[0].log_mass, log_z, 1.5);
        });
  }
}

}  // namespace
}  // namespace tercet
