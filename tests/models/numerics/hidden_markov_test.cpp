#include "kernels/model/numerics/hidden_markov.hpp"

#include "tests/models/numerics/modes.hpp"

namespace tercet::model {
namespace {

template <class X>
auto chance_of_move(const X& x, int from, int to) {
  return (from == to ? 1.0 : 0.0) * x[0] + (1 - x[0]) * (to == (from + 1) % 3 ? 0.75 : 0.125);
}

template <class X>
auto log_emission_at(const X& x, int t, int k) {
  return -x[2] * square(std::sin(t) - k * x[3]);
}

TEST(HiddenMarkov, IsTheSumOverAllPaths) {
  const auto found = [](auto& m, const auto* x) {
    const auto initial = lazy(3, [&](int k) { return k == 0 ? 1 - 2 * x[1] : x[1]; });
    return hmm_log_density(
        m, 3, 5, initial, [&](int i, int j) { return chance_of_move(x, i, j); },
        [&](int t, int k) { return log_emission_at(x, t, k); });
  };
  const auto exact = [](const Point& x) {
    long double total = 0;
    for (int path = 0; path < 243; ++path) {
      long double chance = path % 3 == 0 ? 1 - 2 * x[1] : x[1];
      for (int t = 0, rest = path; t < 5; ++t, rest /= 3) {
        chance *= expl(log_emission_at(x, t, rest % 3));
        if (t < 4) chance *= chance_of_move(x, rest % 3, rest / 3 % 3);
      }
      total += chance;
    }
    return static_cast<double>(logl(total));
  };
  // At the second point every emission underflows a double.
  expect_exact(found, exact, {{0.6, 0.2, 1, 0.5}, {0.1, 0.4, 2000, -3}});
  EXPECT_TRUE(std::isnan(value_of(found, {0.6, 0.7, 1, 0.5})));
}

TEST(HiddenMarkov, AStateThatCannotBeReachedDoesNotCount) {
  const auto found = [](auto& m, const auto* x) {
    const double stays[] = {1, 0, 0, 1};
    return hmm_log_density(m, 2, 3, Column{stays, 2}, Matrix{stays, 2, 2},
                           [&](int /*t*/, int k) { return x[k]; });
  };
  expect_exact(found, [](const Point& x) { return 3 * x[0]; }, {{-5000, 0}, {1, 2}});
  EXPECT_EQ(value_of(found, {-inf, 0}), -inf);
  EXPECT_TRUE(std::isnan(value_of(found, {NAN, 0})));
}

}  // namespace
}  // namespace tercet::model
