// Evaluates a model the way the CPU backend does, through its batch function.
#pragma once

#include <algorithm>
#include <cmath>
#include <memory>
#include <vector>

#include "host/cpu/built_in.hpp"
#include "host/models/setup.hpp"
#include "kernels/random.hpp"
#include "problems/built_in_model.hpp"

namespace tercet {

using Point = std::vector<double>;

class Evaluator {
 public:
  explicit Evaluator(const Setup& setup, Arithmetic arithmetic = Arithmetic::simd)
      : function_(make_batch_function(prepare(setup), setup.priors(), arithmetic)) {}

  // For each point: the log likelihood, the log prior, then the extras.
  std::vector<Point> answers(Space space, const std::vector<Point>& points) const {
    const auto count = static_cast<int>(points.size());
    const auto dim = static_cast<int>(points[0].size());
    const int stride = (count + lanes() - 1) / lanes() * lanes();
    const int rows = 2 + function_->extra_count(space, dim);
    Point inputs(dim * stride);
    Point outputs(rows * stride);
    for (int k = 0; k < stride; ++k) {
      for (int i = 0; i < dim; ++i) inputs[i * stride + k] = points[std::min(k, count - 1)][i];
    }
    function_->evaluate(space, {count, dim, stride, inputs.data(), outputs.data()});
    std::vector<Point> all(count, Point(rows));
    for (int k = 0; k < count; ++k) {
      for (int i = 0; i < rows; ++i) all[k][i] = outputs[i * stride + k];
    }
    return all;
  }

  Point answer(Space space, const Point& point) const { return answers(space, {point})[0]; }
  double log_like(const Point& natural) const { return answer(Space::natural, natural)[0]; }
  int lanes() const { return function_->lanes(); }

 private:
  std::unique_ptr<BatchFunction> function_;
};

inline std::vector<Point> prior_draws(const Target& target, Space space, int count) {
  Random random(1, Purpose::start, 0, 0);
  std::vector<Point> points(count);
  for (Point& point : points) {
    for (const int axis : target.axes(space)) {
      const Prior& prior = target.parameters[axis].prior;
      double x = random.uniform();
      if (space != Space::unit) x = prior.from_unit(x);
      point.push_back(space == Space::unconstrained ? prior.to_unconstrained(x) : x);
    }
  }
  return points;
}

inline Data table_of(Columns columns) {
  Data data{};
  data.columns = std::move(columns);
  return data;
}

inline double normal_log_density(double miss, double variance) {
  return -0.5 * (miss * miss / variance + std::log(two_pi * variance));
}

}  // namespace tercet
