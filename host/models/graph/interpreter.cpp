#include "host/models/graph/interpreter.hpp"

#include <algorithm>

#include "host/models/graph/steps.hpp"
#include "kernels/graph/loop_call.hpp"

namespace tercet::graph {
namespace {

constexpr int lane_count = Lanes::size;

// One pass, as steps for each width.
class Runner {
 public:
  Runner(const Program& program, const Pass& pass) : program_(program), pass_(pass) {
    // Beyond the caches, more points at once gain little.
    constexpr i64 most_bytes = 16 << 20;
    for (const Loop& loop : pass.loops)
      size_ = std::max(size_, pass.slots + loop.registers * std::min(loop.rows, tile_rows));
    for (const int width : widths) {
      if (width > 1 && i64{size_} * width * i64{sizeof(Lanes)} > most_bytes) break;
      std::vector<Step>& steps = steps_.emplace_back();
      for (const Loop& loop : pass.loops) {
        for (const Instruction& each : loop.body)
          steps.push_back(step_for(each, loop.rows, pass.slots, width));
      }
    }
  }

  // Calls fill(slot, column) for each batch of lanes, runs them, and calls read(slot, column).
  // slot(s) is that batch's part of slot s.
  template <class Fill, class Read>
  void run(i64 points, const Fill& fill, const Read& read) const {
    thread_local std::vector<Lanes> own;
    own.resize(std::max<std::size_t>(own.size(), i64{size_} * widths[steps_.size() - 1]));
    Lanes* const memory = own.data();
    for (i64 first = 0; first < points;) {
      std::size_t kind = steps_.size() - 1;
      while (first + i64{widths[kind] - 1} * lane_count >= points) --kind;
      const int width = widths[kind];
      const auto for_each_batch = [&](const auto& visit) {
        for (int k = 0; k < width; ++k)
          visit([=](i64 slot) -> Lanes& { return memory[slot * width + k]; },
                first + k * lane_count);
      };
      for_each_batch(fill);
      run_steps(steps_[kind], memory, width);
      for_each_batch(read);
      first += i64{width} * lane_count;
    }
  }

 private:
  void run_steps(std::span<const Step> steps, Lanes* memory, i64 width) const {
    std::fill(memory + program_.inputs * width, memory + program_.sums_end * width, Lanes(0.0));
    if (&pass_ == &program_.gradient)
      std::fill_n(memory + program_.adjoints * width, program_.adjoints * width, Lanes(0.0));
    const Frame frame = {memory, program_.constants.data(), program_.indices.data()};
    for (const Loop& loop : pass_.loops) {
      const std::span<const Step> body = steps.first(loop.body.size());
      for (int first = 0; first < loop.rows; first += tile_rows) {
        const int rows = std::min(tile_rows, loop.rows - first);
        for (const Step& step : body) step.run(step, frame, first, rows);
      }
      steps = steps.subspan(body.size());
    }
  }

  const Program& program_;
  const Pass& pass_;
  int size_ = pass_.slots;
  std::vector<std::vector<Step>> steps_;
};

Lanes slope_in(const auto& slot, const Program& program, int input) {
  return usable_slope(slot(program.adjoints + input), slot(program.first_output),
                      slot(program.first_output + 1));
}

class GraphBatch final : public BatchFunction {
 public:
  GraphBatch(const Program& program, const Runner& value, const Runner& gradient,
             std::vector<Prior> priors, Interpreter::Witness witness)
      : program_(program),
        value_(value),
        gradient_(gradient),
        priors_(std::move(priors)),
        witness_(std::move(witness)) {}

  int lanes() const override { return lane_count; }
  int extra_count(Space space, int dim) const override {
    return space == Space::unconstrained ? dim : 0;
  }

  void evaluate(Space space, const PointBatch& batch) const override {
    if (space == Space::unit) return evaluate_in<Space::unit>(batch);
    if (space == Space::unconstrained) return evaluate_in<Space::unconstrained>(batch);
    evaluate_in<Space::natural>(batch);
  }

 private:
  template <Space space>
  void evaluate_in(const PointBatch& batch) const {
    constexpr bool has_gradient = space == Space::unconstrained;
    const int size = program_.inputs;
    // For each batch of lanes in a run, the slopes of the values, and then the remoteness.
    thread_local std::vector<Lanes> kept;
    kept.resize(std::size_t{4} * (size + 1));
    const auto kept_for = [&, all = kept.data()](i64 column) {
      return all + column / lane_count % 4 * (size + 1);
    };
    const auto answer = [&](int row, i64 column) {
      return batch.answers + i64{row} * batch.stride + column;
    };
    const auto place = [&](const auto& slot, i64 column) {
      Lanes* own = kept_for(column);
      Lanes log_prior(0.0);
      own[size] = Lanes(0.0);
      for (int i = 0, free = 0; i < size; ++i) {
        slot(i) = Lanes(priors_[i].center);
        if (!priors_[i].is_free()) continue;
        Placed<Lanes> at = place_coordinate<space>(
            priors_[i], load_lanes<Lanes>(batch.points + i64{free} * batch.stride + column));
        slot(i) = at.value;
        log_prior += at.log_prior;
        if (has_gradient) {
          own[i] = at.value_slope;
          own[size] = larger(own[size], fabs(at.log_prior));
          store_lanes(at.log_prior_slope, answer(2 + free, column));
        }
        ++free;
      }
      store_lanes(log_prior, answer(1, column));
    };
    const auto finish = [&](const auto& slot, i64 column) {
      const Lanes* own = kept_for(column);
      const Density<Lanes> density = {slot(program_.first_output),
                                      load_lanes<Lanes>(answer(1, column))};
      store_lanes(select(counts<space>(density, own[size]), density.log_like, Lanes(-infinity())),
                  answer(0, column));
      for (int i = 0, free = 0; has_gradient && i < size; ++i) {
        if (!priors_[i].is_free()) continue;
        double* slope = answer(2 + free++, column);
        store_lanes(load_lanes<Lanes>(slope) + own[i] * slope_in(slot, program_, i), slope);
      }
      if (!witness_ || column > 0 || !(*answer(1, 0) > -infinity())) return;
      std::vector<double> point(size);
      for (int i = 0; i < size; ++i) point[i] = slot(i).get(0);
      witness_(point, density.log_like.get(0));
    };
    (has_gradient ? gradient_ : value_).run(batch.count, place, finish);
  }

  const Program& program_;
  const Runner& value_;
  const Runner& gradient_;
  std::vector<Prior> priors_;
  Interpreter::Witness witness_;
};

class LaneInterpreter final : public Interpreter {
 public:
  explicit LaneInterpreter(Program program) : program_(std::move(program)) {}

  const Program& program() const override { return program_; }

  std::vector<double> outputs(std::span<const double> points) const override {
    return answers(value_, points, program_.outputs,
                   [&](const auto& slot, int k) { return slot(program_.first_output + k); });
  }

  std::vector<double> gradients(std::span<const double> points) const override {
    return answers(gradient_, points, program_.inputs,
                   [&](const auto& slot, int k) { return slope_in(slot, program_, k); });
  }

  std::unique_ptr<BatchFunction> posterior(std::vector<Prior> priors,
                                           Witness witness) const override {
    return std::make_unique<GraphBatch>(program_, value_, gradient_, std::move(priors),
                                        std::move(witness));
  }

 private:
  template <class Answer>
  std::vector<double> answers(const Runner& runner, std::span<const double> points, int size,
                              const Answer& answer) const {
    const int inputs = program_.inputs;
    const i64 count = std::ssize(points) / inputs;
    std::vector<double> all(count * size);
    double lanes[lane_count];
    const auto fill = [&](const auto& slot, i64 column) {
      for (int i = 0; i < inputs; ++i) {
        for (int k = 0; k < lane_count; ++k)
          lanes[k] = points[std::min(column + k, count - 1) * inputs + i];
        slot(i) = load_lanes<Lanes>(lanes);
      }
    };
    runner.run(count, fill, [&](const auto& slot, i64 column) {
      for (int i = 0; i < size; ++i) {
        store_lanes(answer(slot, i), lanes);
        for (int k = 0; k < lane_count && column + k < count; ++k)
          all[(column + k) * size + i] = lanes[k];
      }
    });
    return all;
  }

  Program program_;
  Runner value_ = {program_, program_.value};
  Runner gradient_ = {program_, program_.gradient};
};

}  // namespace

std::unique_ptr<Interpreter> interpret(Program program) {
  return std::make_unique<LaneInterpreter>(std::move(program));
}

}  // namespace tercet::graph
