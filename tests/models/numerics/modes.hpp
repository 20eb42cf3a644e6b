// Runs a function of a few numbers as each pass over a model would, and holds it to an exact one.
#pragma once

#include <gtest/gtest.h>

#include <array>
#include <cmath>
#include <deque>
#include <vector>

#include "host/cpu/model_batch.hpp"
#include "kernels/model/vector.hpp"
#include "tests/support/calculus.hpp"

namespace tercet::model {

// What the methods ask of `m`.
template <class Of>
struct Storage {
  using Real = Of;
  std::deque<std::vector<Real>> arrays;
  std::deque<std::vector<double>> columns;

  Array<Real> array(int size) { return {arrays.emplace_back(size).data(), size}; }

  template <class Function>
  Column precompute(int size, const Function& function) {
    std::vector<double>& values = columns.emplace_back(size);
    for (int i = 0; i < size; ++i) values[i] = function(i);
    return {values.data(), size};
  }
};

inline Column column_of(const std::vector<double>& values) {
  return {values.data(), static_cast<int>(values.size())};
}

inline constexpr int test_inputs = 4;
using Point = std::array<double, test_inputs>;

struct Answer {
  double value;
  Point slopes;
  int tape_nodes = 0;

  bool operator==(const Answer&) const = default;
};

inline Lanes beside(double first, double others) {
  std::array<double, Lanes::size> lanes;
  lanes.fill(others);
  lanes[0] = first;
  return Lanes::load_unaligned(lanes.data());
}

template <class Function>
double value_of(const Function& function, const Point& at) {
  using Real = Number<double, Untracked>;
  Storage<Real> m;
  const Real x[] = {at[0], at[1], at[2], at[3]};
  return raw(function(m, x));
}

// In the first lane, while the others hold the point `others`.
template <class Track, class Function>
Answer answer_of(const Function& function, const Point& at, const Point& others) {
  using Real = Number<Lanes, Track>;
  constexpr int capacity = 20'000;
  static std::vector<Lanes> memory(Tape<Lanes>::bytes_for(capacity) / sizeof(Lanes) + 1);
  Tape<Lanes> tape(memory.data(), capacity, test_inputs);
  Real x[test_inputs];
  for (int k = 0; k < test_inputs; ++k) {
    x[k].value = beside(at[k], others[k]);
    if constexpr (is_same<Track, Reverse<Lanes>>) {
      x[k].track = {&tape, k + 1};
    } else {
      x[k].track = Track::along(k);
    }
  }
  Storage<Real> m;
  const Real result = function(m, x);
  Answer answer = {result.value.get(0), {}, tape.size()};
  if constexpr (is_same<Track, Reverse<Lanes>>) {
    tape.adjoint(result.track.node) += Lanes(1.0);
    tape.unwind(test_inputs + 1);
    EXPECT_FALSE(tape.overflowed());
    for (int k = 0; k < test_inputs; ++k) answer.slopes[k] = tape.adjoint(k + 1).get(0);
  } else {
    for (int k = 0; k < test_inputs; ++k) answer.slopes[k] = result.track.tangents[k].get(0);
  }
  return answer;
}

// `function` takes m and the numbers, and `exact` a Point. No bit of a point's answer may depend on
// the other lanes. Nor may the length of the tape, which on a GPU is fixed before the run.
template <class Function, class Exact>
void expect_exact(const Function& function, const Exact& exact, const std::vector<Point>& points,
                  double tolerance = 1e-12, double slope_tolerance = 1e-7) {
  using Tangents = Forward<Lanes, test_inputs>;
  for (const Point& at : points) {
    SCOPED_TRACE(testing::PrintToString(at));
    const double value = exact(at);
    const Answer forward = answer_of<Tangents>(function, at, at);
    const Answer reverse = answer_of<Reverse<Lanes>>(function, at, at);
    for (const double found : {value_of(function, at), forward.value, reverse.value})
      EXPECT_NEAR(found, value, tolerance * (1 + std::abs(value)));
    for (int k = 0; k < test_inputs; ++k) {
      const auto along = [&](double x) {
        Point moved = at;
        moved[k] = x;
        return exact(moved);
      };
      const double slope = derivative(along, at[k], 1e-4 * (0.01 + std::abs(at[k])));
      for (const double found : {forward.slopes[k], reverse.slopes[k]})
        EXPECT_NEAR(found, slope, slope_tolerance * (1 + std::abs(slope))) << k;
    }
    for (const Point& others : {points.front(), points.back(), Point{NAN, NAN, NAN, NAN}}) {
      EXPECT_TRUE(answer_of<Tangents>(function, at, others) == forward);
      EXPECT_TRUE(answer_of<Reverse<Lanes>>(function, at, others) == reverse);
    }
  }
}

}  // namespace tercet::model
