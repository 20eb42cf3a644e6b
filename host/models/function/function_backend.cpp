#include "host/models/function/function_backend.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "host/cpu/cpu_backend.hpp"
#include "host/models/function/known_points.hpp"
#include "kernels/stepping/function_call.hpp"

namespace tercet {
namespace {

// Stands in for a model, so that Posterior does the transforms: on one pass it notes the
// parameters, and on a second it hands back the function's answer.
struct Relay {
  static constexpr int max_size = most_function_parameters;
  static constexpr int max_linear = 0;

  int count;
  double* noted;
  double value = 0;
  const double* slopes = nullptr;

  int size() const { return count; }
  double log_like(const double* parameters, double* gradient = nullptr) const {
    std::copy_n(parameters, count, noted);
    for (int i = 0; gradient != nullptr && i < count; ++i)
      gradient[i] = slopes != nullptr ? slopes[i] : 0;
    return value;
  }
};

class FunctionBatch final : public BatchFunction {
 public:
  FunctionBatch(const UserFunction& function, std::vector<Prior> priors, FunctionTally& calls,
                CallSample* sample)
      : function_(function),
        size_(function.size()),
        priors_(std::move(priors)),
        calls_(calls),
        sample_(sample) {}

  int lanes() const override { return 1; }
  int extra_count(Space space, int dim) const override {
    return space == Space::unconstrained ? dim : 0;
  }

  void evaluate(Space space, const PointBatch& batch) const override {
    std::vector<double> point(batch.dim);
    std::vector<double> extras(batch.dim);
    const auto pass = [&](int column, const Relay& relay) {
      for (int i = 0; i < batch.dim; ++i) point[i] = batch.points[i * batch.stride + column];
      const Posterior<Relay> posterior = {relay, priors_.data()};
      const Density<double> density =
          space == Space::unit ? posterior.evaluate<Space::unit>(point.data(), extras.data())
          : space == Space::unconstrained
              ? posterior.evaluate<Space::unconstrained>(point.data(), extras.data())
              : posterior.evaluate<Space::natural>(point.data(), extras.data());
      batch.answers[column] = density.log_like;
      batch.answers[batch.stride + column] = density.log_prior;
      for (int i = 0; i < extra_count(space, batch.dim); ++i)
        batch.answers[(2 + i) * batch.stride + column] = extras[i];
      return density.log_prior;
    };

    std::vector<int> columns;
    std::vector<double> rows(i64{batch.count} * size_);
    for (int column = 0; column < batch.count; ++column) {
      double* row = &rows[columns.size() * size_];
      if (std::isfinite(pass(column, {size_, row, -infinity()})) &&
          std::all_of(row, row + size_, [](double x) { return std::isfinite(x); }))
        columns.push_back(column);
    }
    if (columns.empty()) return;
    rows.resize(columns.size() * size_);

    if (space != Space::unconstrained) {
      const std::vector<double> points = transformed(rows);
      const std::vector<double> values = call(points);
      remember(rows, values);
      for (std::size_t k = 0; k < columns.size(); ++k) {
        if (!(values[k] < infinity()) && !calls_.passes_faults)
          refuse(values[k], &points[k * size_]);
        batch.answers[columns[k]] = values[k];
      }
      return;
    }
    std::vector<double> slopes(rows.size());
    const std::vector<double> values = differentiate(rows, slopes);
    remember(rows, values);
    for (std::size_t k = 0; k < columns.size(); ++k)
      pass(columns[k], {size_, &rows[k * size_], values[k], &slopes[k * size_]});
  }

 private:
  void remember(std::span<const double> rows, std::span<const double> values) const {
    calls_.interrupt.check();  // A function that swallows Ctrl-C may have answered anything.
    for (std::size_t k = 0; sample_ != nullptr && k < values.size(); ++k)
      sample_->add(rows.subspan(k * size_, size_), values[k]);
  }

  std::vector<double> transformed(std::vector<double> rows) const {
    if (function_.transform) function_.transform(rows);
    return rows;
  }

  std::vector<double> call(std::span<const double> points, std::span<double> gradients = {}) const {
    std::vector<double> values(points.size() / size_);
    function_.evaluate(points, values, gradients);
    calls_.calls += values.size();
    return values;
  }

  // Central differences stand in for the function's gradient if it has none, and otherwise for the
  // transform's. NUTS stays exact with them.
  std::vector<double> differentiate(const std::vector<double>& rows,
                                    std::vector<double>& slopes) const {
    std::vector<double> gradients(function_.has_gradient ? rows.size() : 0);
    std::vector<double> values = call(transformed(rows), gradients);
    if (function_.has_gradient && !function_.transform) {
      slopes = std::move(gradients);
      return values;
    }
    const std::size_t count = values.size();
    for (int i = 0; i < size_; ++i) {
      if (!priors_[i].is_free()) continue;
      std::vector<double> moved = rows;
      moved.insert(moved.end(), rows.begin(), rows.end());
      std::vector<Sides> sides(count);
      for (std::size_t k = 0; k < count; ++k) {
        sides[k] = Sides::around(priors_[i], rows[k * size_ + i]);
        moved[k * size_ + i] = sides[k].below;
        moved[(count + k) * size_ + i] = sides[k].above;
      }
      moved = transformed(std::move(moved));
      const std::vector<double> ends = function_.has_gradient ? std::vector<double>() : call(moved);
      for (std::size_t k = 0; k < count; ++k) {
        double rise = function_.has_gradient ? 0 : ends[count + k] - ends[k];
        for (int j = 0; function_.has_gradient && j < size_; ++j)
          rise +=
              gradients[k * size_ + j] * (moved[(count + k) * size_ + j] - moved[k * size_ + j]);
        slopes[k * size_ + i] = sides[k].slope(rise);
      }
    }
    return values;
  }

  [[noreturn]] void refuse(double value, const double* point) const {
    std::vector<std::string> parts(size_);
    for (int i = 0; i < size_; ++i) parts[i] = fmt::format("{} = {}", function_.names[i], point[i]);
    throw ModelError(
        fmt::format("the function returned {} at {}. Return -inf where a point is impossible.",
                    std::isnan(value) ? "NaN" : "+inf", fmt::join(parts, ", ")));
  }

  const UserFunction& function_;
  int size_;
  std::vector<Prior> priors_;
  FunctionTally& calls_;
  CallSample* sample_;
};

class FunctionBackend final : public Backend {
 public:
  explicit FunctionBackend(
      const std::function<std::unique_ptr<Backend>(FunctionTally& calls)>& make)
      : inner_(make(calls_)) {}

  Device& device() override { return inner_->device(); }
  int full_width() const override { return inner_->full_width(); }
  std::optional<double> calls_per_launch() const override { return inner_->calls_per_launch(); }

  u64 repeat(const AnyJob& job, int rounds, const AfterRound& after) override {
    calls_ = {0, faults != nullptr, interrupt};
    inner_->faults = faults;
    inner_->interrupt = interrupt;
    inner_->repeat(job, rounds, after);
    interrupt.check();  // A function may swallow Ctrl-C, and then give a false answer.
    return calls_.calls;
  }

 private:
  FunctionTally calls_;
  std::unique_ptr<Backend> inner_;
};

}  // namespace

std::unique_ptr<Backend> make_function_backend(const UserFunction& function,
                                               std::vector<Prior> priors, CallSample* sample) {
  return count_function_calls([&](FunctionTally& calls) {
    return make_batch_backend(
        std::make_unique<FunctionBatch>(function, std::move(priors), calls, sample));
  });
}

std::unique_ptr<Backend> count_function_calls(
    const std::function<std::unique_ptr<Backend>(FunctionTally& calls)>& make) {
  return std::make_unique<FunctionBackend>(make);
}

Evaluations probe_function(const Target& target, Backend& backend, Space space, int points) {
  Evaluations at(target, space, points);
  for (int k = 0; k < at.count; ++k) at.draw_from_prior(target, k, Random(0, Purpose::start, k, 0));
  at.run_on(backend);
  return at;
}

}  // namespace tercet
