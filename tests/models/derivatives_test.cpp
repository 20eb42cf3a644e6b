// Every operation against the C library and finite differences, in each mode, in lanes and alone.
#include <gtest/gtest.h>

#include <cmath>
#include <vector>

#include "host/cpu/model_batch.hpp"
#include "kernels/model/evaluation.hpp"

namespace tercet::model {
namespace {

double first_lane(double value) { return value; }
double first_lane(const Lanes& value) { return value.get(0); }

struct Slopes {
  double value;
  double by_x;
  double by_y;
};

template <class V, class Function>
Slopes forward(const Function& function, double x, double y) {
  Number<V, Forward<V, 2>> inputs[] = {x, y};
  for (int i = 0; i < 2; ++i) inputs[i].track.tangents[i] = V(1.0);
  const auto result = function(inputs[0], inputs[1]);
  return {first_lane(result.value), first_lane(result.track.tangents[0]),
          first_lane(result.track.tangents[1])};
}

template <class V, class Function>
Slopes reverse(const Function& function, double x, double y) {
  using Real = Number<V, Reverse<V>>;
  std::vector<V> memory(Tape<V>::bytes_for(200) / sizeof(V) + 1);
  Tape<V> tape(memory.data(), 200, 2);
  const Real result = function(Real(V(x), {&tape, 1}), Real(V(y), {&tape, 2}));
  tape.adjoint(result.track.node) += V(1.0);
  tape.unwind(3);
  return {first_lane(result.value), first_lane(tape.adjoint(1)), first_lane(tape.adjoint(2))};
}

// With doubles, `function` calls the C library.
template <class Function>
void check(const char* text, const Function& function) {
  for (const auto& [x, y] : {std::pair(0.3, 1.7), {0.85, 0.4}}) {
    constexpr double h = 1e-6;
    const Slopes exact = {function(x, y), (function(x + h, y) - function(x - h, y)) / (2 * h),
                          (function(x, y + h) - function(x, y - h)) / (2 * h)};
    for (const Slopes& found : {forward<Lanes>(function, x, y), reverse<Lanes>(function, x, y),
                                reverse<double>(function, x, y)}) {
      EXPECT_NEAR(found.value, exact.value, 1e-12 * (1 + std::abs(exact.value))) << text;
      EXPECT_NEAR(found.by_x, exact.by_x, 1e-7 * (1 + std::abs(exact.by_x))) << text;
      EXPECT_NEAR(found.by_y, exact.by_y, 1e-7 * (1 + std::abs(exact.by_y))) << text;
    }
  }
}

#define CHECK_SLOPES(expression) check(#expression, [](auto x, auto y) { return expression; })

TEST(Derivatives, Arithmetic) {
  CHECK_SLOPES((x + y) * (x - y) / (2 - x) + 3 / y - x * 2 + (-y) / 4 + (1 + x));
  CHECK_SLOPES(pow(x, y) + pow(y, 2.5) + pow(2, x) + pow(x - y, 3) + pow(x - y, -2) + pow(x, 0));
  CHECK_SLOPES(hypot(x, y) + hypot(2, y) + atan2(x - y, -x) + square(x * y) + fabs(x - y));
}

TEST(Derivatives, Functions) {
  CHECK_SLOPES(exp(x) * log(y) + expm1(y) * log1p(x) + log10(x) * sqrt(y));
  CHECK_SLOPES(sin(9 * x) * cos(y) + tan(x) + asin(x) * acos(x / 2) + atan(x * y));
  CHECK_SLOPES(sinh(x) * cosh(y) + tanh(x - y) + erf(x) * erfc(y) + floor(y) + rint(x));
  CHECK_SLOPES(lgamma(x) + lgamma(30 * y) + inv_logit(x - y) + log1p_exp(50 * (x - y)));
  CHECK_SLOPES(log_phi(x - y) + log_phi(-60 * x) + log_sum_exp(x, 3 * y) + log_sum_exp(-inf, y));
}

TEST(Derivatives, ABranchNotTakenLeavesNoNan) {
  CHECK_SLOPES(select(x < y && y > 1, sqrt(y - x), log(x - y)) + select(!(x < 0.5), 2.0, y));
  CHECK_SLOPES(minimum(x, y) * maximum(x, 0.5));
}

TEST(Exponential, TheQuickExponentialIsGoodToRounding) {
  for (int k = -7000; k <= 7000; ++k) {
    const double x = 0.0999 * k;
    ASSERT_NEAR(first_lane(exp_of_minus_abs(Lanes(x))) / std::exp(-std::abs(x)), 1, 1e-15) << x;
  }
}

TEST(Total, ManyFactorsShareALogarithmWithoutOverflow) {
  Total<Number<double, Untracked>> total;
  for (int k = 0; k < 5500; ++k) total.less_log1p(k % 10 == 0 ? 0.5 : 1.0);
  EXPECT_NEAR(total.value(), -550 * std::log(1.5) - 4950 * std::log(2), 1e-10);
}

TEST(Total, ScalesOfAnySizeShareALogarithm) {
  Total<Number<Lanes, Untracked>> total;
  double exact = 0;
  for (int k = 0; k < 400; ++k) {
    const double scale = k % 37 == 0 ? 1e-250 : k < 200 ? 1e17 : 3e-18;
    total.less_log(Lanes(scale));
    total.less_log1p(Lanes(1.0));
    exact -= std::log(2 * scale);
  }
  EXPECT_NEAR(first_lane(total.value()), exact, 1e-9);
  total.less_log(Lanes(-1.0));
  EXPECT_TRUE(std::isnan(first_lane(total.value())));
}

// The rows are read in order, by jumps and twice over, and the vector is itself a result.
TEST(Derivatives, OfRowsTimesAVectorInBlocks) {
  check("rows", [](auto x, auto y) {
    constexpr int rows = 21;
    std::vector<double> entries(3 * rows);
    for (std::size_t k = 0; k < entries.size(); ++k) entries[k] = std::sin(1.0 + k * k);
    static const std::vector<double> kept = entries;
    using Real = decltype(x);
    const auto sum_of = [&](const auto& product_at, const auto& end_row) {
      for (int i = 0; i < rows; ++i) end_row(square(product_at(i)));
      for (const int i : {7, 7, 20, 0, 1, 2, 19, 3}) end_row(sin(product_at(i)));
    };
    Real total = 0.0;
    const Real items[] = {x * y, x - y, y * y};
    if constexpr (is_same<Real, double>) {
      sum_of([&](int i) { return dot_values<double>(&kept[3 * i], items, 3); },
             [&](double term) { total += term; });
    } else {
      typename Real::Value values[3];
      typename Real::Track tracks[3];
      for (int k = 0; k < 3; ++k) {
        const Real own = 1.0 * items[k];
        values[k] = own.value;
        tracks[k] = own.track;
      }
      const auto products = Matrix{kept.data(), rows, 3} * Stored<Real>{values, tracks, 3};
      sum_of([&](int i) { return products[i]; }, [&](const Real& term) { total += term; });
    }
    return total;
  });
}

TEST(Tape, SaysWhenItOverflowsAndStaysWithinItsMemory) {
  constexpr int capacity = 8;
  std::vector<double> memory(Tape<double>::bytes_for(capacity) / sizeof(double) + 16, 7.0);
  Tape<double> tape(memory.data(), capacity, 1);
  Number<double, Reverse<double>> x(1.0, {&tape, 1});
  for (int k = 0; k < 20; ++k) x = x * x;
  tape.unwind(2);
  EXPECT_TRUE(tape.overflowed());
  EXPECT_GT(tape.nodes_needed(), 21);
  EXPECT_EQ(std::count(memory.end() - 16, memory.end(), 7.0), 16);
}

TEST(Derivatives, OfARowTimesAnArray) {
  check("dot", [](auto x, auto y) {
    static constexpr double row[] = {0.5, -2, 3, 0.25, 7};
    using Real = decltype(x);
    Real items[] = {Real(4.0), x * y, y, x, x * x};
    if constexpr (is_same<Real, double>) {
      return dot_values<double>(row, items, 5) * x;
    } else {
      return dot(Column{row, 5}, ArrayView<Real>{items, 5}) * x;
    }
  });
}

}  // namespace
}  // namespace tercet::model
